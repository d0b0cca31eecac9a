// Commands, running and recent, with the output of the one that is open.

import { badge, button, disclosure, duration, empty, html, section, when, worktreeBadge } from "../parts.js";
import { call } from "../server.js";
import { Component } from "../vendor/preact.js";
import { isOutputBeingRead, output } from "./output.js";

/**
 * @typedef {object} Job
 * @property {string} jobId
 * @property {string} command
 * @property {string} agent
 * @property {string} project
 * @property {string | null} worktree
 * @property {boolean} running Whether it has anything to stop.
 * @property {keyof typeof STATUSES | "exited"} status
 * @property {string} [reason] Why it did not start.
 * @property {number} [exitCode]
 * @property {number} duration
 * @property {string} createdAt
 *
 * @typedef {{jobs: Job[], row: (job: Job) => import("../parts.js").Content}} Listing
 */

const STATUSES = /** @type {const} */ ({
  queued: ["queued", ""],
  running: ["running", "busy"],
  leftRunning: ["still running", "busy"],
  stopped: ["stopped", ""],
  timedOut: ["timed out", "bad"],
  notStarted: ["did not start", "bad"],
});

/** The open job; until the person chooses, the first. @type {string | null | undefined} */
let chosen;

/** @param {Job} job */
function statusBadge({ status, exitCode }) {
  if (status !== "exited") return badge(STATUSES[status][0], STATUSES[status][1]);
  return exitCode === 0 ? badge("passed", "good") : badge(`exit ${exitCode}`, "bad");
}

/** @param {import("../parts.js").Page} page @param {Job} job */
async function details(page, job) {
  if (job.status === "notStarted") return html`<p class="prose bad">${job.reason}</p>`;
  const printed = await output(page, job.jobId).catch((error) => empty(error.message));
  const note = `The command exited with ${job.exitCode}, and left processes running.`;
  return html`${printed}${job.status === "leftRunning" && empty(note)}`;
}

/** While output is read, its row stays where it is, and new jobs join the list at its end. @extends {Component<Listing>} */
class Rows extends Component {
  /** @type {Job[]} */
  #shown = [];

  /** @param {Listing} listing */
  render({ jobs, row }) {
    const all = isOutputBeingRead() ? [...this.#shown, ...jobs] : jobs;
    this.#shown = [...new Map(all.map((job) => [job.jobId, job])).values()];
    return html`<ul class="rows">${this.#shown.map(row)}</ul>`;
  }
}

/** @param {import("../parts.js").Page} page */
export async function jobs(page) {
  /** @type {{jobs: Job[]}} */
  const { jobs } = await call("jobs_list");
  if (jobs.length === 0) return section("Jobs", empty("No command has run yet. Those that agents run show here."));
  if (chosen === undefined) chosen = jobs[0].jobId;
  const open = jobs.find((job) => job.jobId === chosen);
  const opened = open && (await details(page, open));
  const stop = (/** @type {Job} */ { jobId, command }) =>
    page.act(({ stopped }) => (stopped ? `Stopped ${command}.` : `${command} had already ended.`), "job_stop", {
      jobId,
    });
  const row = (/** @type {Job} */ job) =>
    disclosure({
      key: job.jobId,
      open: job === open,
      toggle() {
        chosen = job === open ? null : job.jobId;
        page.refresh();
      },
      summary: html`${statusBadge(job)}<code class="grow">${job.command}</code>
        <span class="quiet">
          ${job.agent} · ${job.project} ${worktreeBadge(job.worktree)} · ${duration(job.duration)}
          ${!job.running && html` · ${when(job.createdAt)}`}
        </span>`,
      actions: job.running && button("Stop", () => stop(job), "danger"),
      details: opened,
    });
  return section("Jobs", html`<${Rows} jobs=${jobs} row=${row} />`);
}
