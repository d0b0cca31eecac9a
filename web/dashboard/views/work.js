// What each agent is doing and has not committed, below the losses and the conflicts between worktrees.

import { dismissButton, isDismissed } from "../dismissed.js";
import { Feed } from "../feed.js";
import { badge, button, counted, disclosure, empty, html, section, when, worktreeBadge } from "../parts.js";
import { call } from "../server.js";
import { changeRow, unlessLeftOut } from "./change.js";
import { uncommittedLines } from "./lines.js";
import { partiesAndLosses } from "./parties.js";

/**
 * @typedef {import("../parts.js").Page} Page
 * @typedef {import("./parties.js").Party} Party
 * @typedef {{id: string, title: string, claimed_by?: string}} Task
 * @typedef {{branch: string, agents: string[], conflicts: {branch: string, files: string[]}[]}} Branch
 */

const LOSSES_AT_FIRST = 5;
const FILES_OF_CONFLICT = 5;

// These may be slow or switched off, and must not hold up the rest.
/** @type {Feed<{tasks: Task[]}>} */
const tasks = new Feed(() => call("task-list", { status: "in_progress" }));
/** @type {Feed<{worktrees: Branch[]}>} */
const branches = new Feed(() => call("git_worktree"));

let openKey = "";
let showsAllLosses = false;

/** @param {string[]} first @param {number} count */
const someOf = (first, count) => first.join(", ") + (count > first.length ? ` and ${count - first.length} more` : "");

/** Another workspace on the same port may have the same id. @param {import("./parties.js").Loss} loss */
const keyOf = ({ changeId, time }) => `${changeId} ${time}`;

/** @param {Page} page @param {import("./parties.js").Loss[]} losses */
function lost(page, losses) {
  const row = (/** @type {import("./parties.js").Loss} */ loss) => {
    const { changeId, project, victims, cause, time, worktree } = loss;
    const files = someOf(loss.paths, loss.files);
    const summary = html`${worktreeBadge(worktree)}
      <span class="grow">Lines${victims.length > 0 && html` of <strong>${victims.join(", ")}</strong>`} in <code>${files}</code></span>
      <span class="quiet">${cause ? `during ${cause}` : "from outside"} · ${when(time)}</span>`;
    const restore = () =>
      page.act(unlessLeftOut(`Restored the lines in ${files}.`), "change_undo", { changeId, project });
    return changeRow(page, loss, summary, [dismissButton(page, keyOf(loss)), button("Restore", restore, "primary")]);
  };
  const shown = showsAllLosses ? losses : losses.slice(0, LOSSES_AT_FIRST);
  const showAll = () => {
    showsAllLosses = true;
    page.refresh();
  };
  return html`<ul class="rows">${shown.map(row)}</ul>
    ${shown.length < losses.length && html`<div class="line pager">${button(`Show all ${losses.length}`, showAll)}</div>`}`;
}

/** Each pair of branches once. @param {Branch[]} all */
function conflicts(all) {
  const side = (/** @type {string} */ name) => {
    const agents = all.find(({ branch }) => branch === name)?.agents ?? [];
    return html`<strong>${name}</strong>${agents.length > 0 && ` (${someOf(agents.slice(0, 3), agents.length)})`}`;
  };
  return all.flatMap(({ branch, conflicts }, position) =>
    conflicts
      .filter((other) => !all.slice(0, position).some((earlier) => earlier.branch === other.branch))
      .map(
        ({ branch: other, files }) => html`<li class="row"><p>
          ${side(branch)} and ${side(other)} change the same lines of <code>${someOf(files.slice(0, FILES_OF_CONFLICT), files.length)}</code>
        </p></li>`,
      ),
  );
}

/** @param {Party} party */
function summary({ name, place, agent, holder }) {
  const hasMoved = agent && (agent.worktree ?? null) !== place.worktree;
  const presence = hasMoved
    ? "now in another worktree"
    : (agent?.project ?? (holder?.active ? "not connected" : "idle"));
  const lastCall = agent?.lastCallAt && html` · <code>${agent.lastTool}</code> ${when(agent.lastCallAt)}`;
  return html`<strong>${name ?? "outside"}</strong>
    ${worktreeBadge(place.worktree)}${place.branch && badge(`on ${place.branch}`)}
    ${holder && badge(`${counted(holder.files, "file")} changed`, "busy")}
    <span class="quiet last">${name === null ? "editors, terminals and background jobs" : [presence, lastCall]}</span>`;
}

/** Its tasks and leases. @param {Page} page @param {Party} party */
function holdings(page, { name, place: { project }, leases }) {
  const task = (/** @type {Task} */ { id, title }) =>
    html`<li key=${id} class="line"><span class="quiet label">Task</span><a href="#memory/task/${id}">${title}</a></li>`;
  const lease = (
    /** @type {import("./parties.js").Lease} */ { id, paths, reason, expiresAt },
  ) => html`<li key=${id} class="line">
    <span class="quiet label">Lease</span>
    <span class="grow"><code>${paths.join(", ")}</code> <span class="quiet">${reason && `${reason} · `}ends ${when(expiresAt)}</span></span>
    ${button("Break", () => page.act(`Broke the lease of ${name}.`, "lease_break", { id, project }), "danger")}
  </li>`;
  const claimed = tasks.value?.tasks.filter((task) => name !== null && task.claimed_by === name) ?? [];
  return html`<ul class="holdings">${claimed.map(task)}${leases.map(lease)}</ul>`;
}

/** @param {Page} page @param {string} name @param {string} project */
function messageForm(page, name, project) {
  const send = (/** @type {SubmitEvent & {target: HTMLFormElement}} */ event) => {
    event.preventDefault();
    const form = event.target;
    const sent = (/** @type {{sent: {active: boolean}[]}} */ { sent }) => {
      form.reset();
      return `Sent. ${name} ${sent[0].active ? "reads it with its next call" : "is not at work, and reads it when it is back"}.`;
    };
    page.act(sent, "workspace_message", { project, to: name, text: new FormData(form).get("text") });
  };
  return html`<form key="message" class="line message" onSubmit=${send}>
    <input name="text" required autocomplete="off" aria-label="Message to ${name}" placeholder="Message to ${name}" />
    <button>Send</button>
  </form>`;
}

/** @param {Page} page @param {Party} party */
async function details(page, party) {
  const lines = party.holder ? await uncommittedLines(page, party) : empty("No uncommitted lines.");
  return [party.name !== null && messageForm(page, party.name, party.place.project), lines];
}

/** @param {Page} page */
export async function work(page) {
  tasks.poll(2000);
  branches.poll(5000);
  const { parties, losses: all } = await partiesAndLosses();
  const losses = all.filter((loss) => !isDismissed(keyOf(loss)));
  const open = parties.find((party) => party.key === openKey);
  const opened = open && (await details(page, open));
  const row = (/** @type {Party} */ party) =>
    disclosure({
      key: party.key,
      open: party === open,
      toggle() {
        openKey = party === open ? "" : party.key;
        page.refresh();
      },
      summary: summary(party),
      facts: holdings(page, party),
      details: opened,
    });
  const colliding = conflicts(branches.value?.worktrees ?? []);
  const isAnyAgent = parties.some((party) => party.name !== null);
  return html`${losses.length > 0 && section("Lost lines", lost(page, losses))}
    ${colliding.length > 0 && section("Conflicts between worktrees", html`<ul class="rows">${colliding}</ul>`)}
    ${section("Agents", [
      !isAnyAgent && empty("No agent is connected. “better-mcp setup” connects your clients."),
      html`<ul class="rows">${parties.map(row)}</ul>`,
    ])}`;
}
