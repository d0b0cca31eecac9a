// Each project's actors, index and database, then calls over time and latency by tool.

import { badge, duration, empty, html, section, table } from "../parts.js";
import { call } from "../server.js";
import { databasesSection } from "./databases.js";

/**
 * @typedef {{calls: number, errors: number, buckets: number[]}} Tool
 * @typedef {{start: number, calls: number, errors: number}} Interval
 * @typedef {{actor: string, scope: string, running: boolean, restarts: number}} Actor
 * @typedef {{name: string, checkout: string, broken: string | null}} Project
 * @typedef {{root: string, watching: boolean, unwatchedBecause?: string, files: number, index: string}} Checkout
 * @typedef {object} State
 * @property {Project[]} projects
 * @property {Actor[]} actors
 * @property {{tools: Record<string, Tool>, timeline: Interval[]}} metrics
 * @property {number[]} bucketSeconds
 * @property {number} intervalSeconds
 */

const BARS = 60;

/** @param {State} state */
function timeline({ metrics, intervalSeconds }) {
  const first = Math.floor(Date.now() / 1000 / intervalSeconds) - BARS + 1;
  const shown = metrics.timeline.filter((interval) => interval.start / intervalSeconds >= first);
  const span = duration(BARS * intervalSeconds * 1000);
  if (shown.length === 0) return empty(`There were no calls in the last ${span}.`);
  const most = Math.max(...shown.map((interval) => interval.calls));
  const bar = (/** @type {Interval} */ { start, calls, errors }) => {
    const x = start / intervalSeconds - first;
    return html`<g key=${start}>
      <title>${new Date(start * 1000).toLocaleTimeString()}: ${calls} calls, ${errors} failed</title>
      <rect class="calls" x=${x} y=${most - calls} width="0.8" height=${calls} />
      <rect class="errors" x=${x} y=${most - errors} width="0.8" height=${errors} />
    </g>`;
  };
  return html`<p class="quiet">Calls every ${intervalSeconds} s, at most ${most}; failed ones in red.</p>
    <svg class="timeline" viewBox="0 0 ${BARS} ${most}" preserveAspectRatio="none" role="img" aria-label="Calls over time">${shown.map(bar)}</svg>
    <div class="line quiet"><span class="grow">${span} ago</span><span>now</span></div>`;
}

/** @param {State} state */
function latencies({ metrics, bucketSeconds }) {
  const bound = (/** @type {number} */ bucket) =>
    bucket < bucketSeconds.length
      ? `≤ ${duration(bucketSeconds[bucket] * 1000)}`
      : `> ${duration(bucketSeconds[bucket - 1] * 1000)}`;
  const quantile = (/** @type {Tool} */ { buckets, calls }, /** @type {number} */ share) => {
    let below = 0;
    return bound(
      buckets.findIndex((count) => {
        below += count;
        return below >= calls * share;
      }),
    );
  };
  const histogram = (/** @type {Tool} */ { buckets }) => {
    const most = Math.max(...buckets);
    const bar = (/** @type {number} */ count, /** @type {number} */ bucket) =>
      html`<rect class="calls" x=${bucket} y=${most - count} width="0.85" height=${count}><title>${bound(bucket)}: ${count}</title></rect>`;
    return html`<svg class="histogram" viewBox="0 0 ${buckets.length} ${most}" preserveAspectRatio="none" role="img" aria-label="Latency histogram">${buckets.map(bar)}</svg>`;
  };
  return table(
    Object.entries(metrics.tools).sort(([, a], [, b]) => b.calls - a.calls),
    ([name]) => name,
    {
      Tool: ([name]) => html`<code>${name}</code>`,
      Calls: ([, tool]) =>
        tool.errors > 0 ? html`${tool.calls} ${badge(`${tool.errors} failed`, "bad")}` : tool.calls,
      Median: ([, tool]) => quantile(tool, 0.5),
      p99: ([, tool]) => quantile(tool, 0.99),
      "0.1 ms to 1 min": ([, tool]) => histogram(tool),
    },
    "No tool has been called yet.",
  );
}

/** @param {Actor} actor */
const actorBadge = ({ actor, running, restarts }) =>
  html`${badge(restarts > 0 ? `${actor}, restarted ${restarts}×` : actor, running && restarts === 0 ? "good" : "bad")}${" "}`;

/** @param {Checkout | undefined} checkout */
function indexState(checkout) {
  if (!checkout) return "not used yet";
  const index = checkout.index === "off" ? "no index" : `index ${checkout.index}`;
  return checkout.watching
    ? `${checkout.files.toLocaleString()} files watched, ${index}`
    : `not watched: ${checkout.unwatchedBecause}`;
}

/** @param {import("../parts.js").Page} page */
export async function health(page) {
  /** @type {[State, {checkouts: Checkout[]}, {databases: import("./databases.js").Database[]}]} */
  const [state, { checkouts }, { databases }] = await Promise.all([
    call("server_state"),
    call("tree_state"),
    call("db_state"),
  ]);
  const names = new Set(state.projects.map((project) => project.name));
  const projects = table(
    state.projects,
    (project) => project.name,
    {
      Project: (project) =>
        html`<strong>${project.name}</strong> ${project.broken && html`<p class="prose bad">${project.broken}</p>`}`,
      "Own actors": (project) => state.actors.filter((actor) => actor.scope === project.name).map(actorBadge),
      Files: (project) => indexState(checkouts.find((checkout) => checkout.root === project.checkout)),
    },
    "There are no projects.",
  );
  const shared = html`<p class="quiet">Shared actors: ${state.actors.filter((actor) => !names.has(actor.scope)).map(actorBadge)}</p>`;
  return [
    section("Projects", [projects, shared]),
    databasesSection(page, databases),
    section("Calls", timeline(state)),
    section("Latency by tool", latencies(state)),
  ];
}
