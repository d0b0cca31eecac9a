// One task or one entry of the memory, in full, and the links that lead to them.

import { badge, html, when } from "../parts.js";
import { call } from "../server.js";

/**
 * @typedef {import("../parts.js").Content} Content
 * @typedef {{id: string, title: string, status: string}} Named
 * @typedef {{created_at: string, updated_at: string}} Dated
 * @typedef {{created_by: string | null, updated_by: string | null}} Authors
 * @typedef {{priority: string, claimed_by: string | null, claim_expires_at: string | null}} Standing
 * @typedef {{text: string, agent: string | null, created_at: string}} Note
 * @typedef {Named & Dated & Standing & {description: string | null, notes: Note[]}} Task
 * @typedef {Named & Dated & {section: string, content: string, parent_id: string | null}} Entry
 * @typedef {{decision: string, rationale: string, alternatives_considered: string | null, created_at: string}} Decision
 * @typedef {{source_entry_id: string, target_entry_id: string, relationship_type: keyof typeof RELATIONS}} Relationship
 */

/** Each as its source sees it, and as its target does. */
const RELATIONS = {
  depends_on: ["Depends on", "Needed by"],
  implements: ["Implements", "Implemented by"],
  related_to: ["Related to", "Related to"],
  supersedes: ["Supersedes", "Superseded by"],
};
const WEB_ADDRESS = /(https?:\/\/[!#-;=?-~]*[\w/=#-])/;

/** @param {"task" | "entry"} kind @param {string} id */
export const addressOf = (kind, id) => `#memory/${kind}/${encodeURIComponent(id)}`;

/** @param {"task" | "entry"} kind @param {{id: string, title: string}} record */
const link = (kind, { id, title }) => html`<a key=${id} href=${addressOf(kind, id)}>${title}</a>`;

/** @param {string} status */
const statusBadge = (status) => badge(status.replace("_", " "));

/** @param {Standing} task */
export const standing = ({ priority, claimed_by: holder, claim_expires_at: end }) =>
  html`${badge(priority, ["critical", "high"].includes(priority) ? "bad" : "")}
    ${holder && end && html` <strong>${holder}</strong>, claim ends ${when(end)}`}`;

/** @param {string} text */
function prose(text) {
  const piece = (/** @type {string} */ text, /** @type {number} */ index) =>
    index % 2 === 1 ? html`<a href=${text} target="_blank" rel="noreferrer">${text}</a>` : text;
  return html`<p class="prose">${text.split(WEB_ADDRESS).map(piece)}</p>`;
}

/** @param {string} timestamp @param {string | null} [agent] */
function signed(timestamp, agent) {
  const date = new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return html`<time datetime=${timestamp}>${date}</time>${agent && html` by <strong>${agent}</strong>`}`;
}

/** @template Item @param {string} title @param {Item[]} items @param {(item: Item) => Content} show */
const list = (title, items, show) =>
  items.length > 0 && html`<h4>${title}</h4><ul>${items.map((item) => html`<li>${show(item)}</li>`)}</ul>`;

/** @param {Named} task */
const taskLine = (task) => html`${link("task", task)} ${statusBadge(task.status)}`;

/** It also brings the heading into view, wherever the link to it was. @param {HTMLElement | null} heading */
const focus = (heading) => heading?.focus();

/** @param {Named & Dated} record @param {Authors} authors @param {Content} labels @param {Content} content */
const sheet = ({ id, title, status, created_at, updated_at }, authors, labels, content) =>
  html`<section key=${id} class="record" aria-label=${title}>
    <h2 tabindex="-1" ref=${focus}>${title}</h2>
    <p class="quiet">${statusBadge(status)} ${labels}</p>
    <p class="quiet">
      Created ${signed(created_at, authors.created_by)}
      ${updated_at !== created_at && html` · changed ${signed(updated_at, authors.updated_by)}`} · <code>${id.slice(0, 8)}</code>
    </p>
    ${content}
  </section>`;

/** @param {string} id */
async function task(id) {
  /** @type {Authors & {task: Task, entry: Named | null, awaited: Named[]}} */
  const { task, entry, awaited, ...authors } = await call("memory_task", { id });
  const note = (/** @type {Note} */ { text, agent, created_at }) =>
    html`<span class="quiet">${signed(created_at, agent)}</span>${prose(text)}`;
  return sheet(task, authors, standing(task), [
    task.description && prose(task.description),
    list("Waits for", awaited, taskLine),
    list("Part of", entry ? [entry] : [], (entry) => link("entry", entry)),
    list("Notes", task.notes, note),
  ]);
}

/** @param {string} id */
async function entry(id) {
  /** @type {Authors & {entry: Entry, decisions: Decision[], relationships: Relationship[], linked: Named[], tasks: Named[]}} */
  const { entry, decisions, relationships, linked, tasks, ...authors } = await call("memory_entry", { id });
  const decided = (/** @type {Decision} */ { decision, rationale, alternatives_considered: others, created_at }) =>
    html`<strong>${decision}</strong> <span class="quiet">${signed(created_at)}</span>
      ${prose(rationale)}${others && html`<div class="quiet">${prose(`Instead of: ${others}`)}</div>`}`;
  const ends = relationships.map(({ source_entry_id: source, target_entry_id: target, relationship_type: type }) =>
    source === entry.id ? [RELATIONS[type][0], target] : [RELATIONS[type][1], source],
  );
  if (entry.parent_id) ends.unshift(["Part of", entry.parent_id]);
  const related = (/** @type {string[]} */ [relation, id]) =>
    html`${relation} ${link("entry", linked.find((other) => other.id === id) ?? { id, title: id })}`;
  return sheet(entry, authors, badge(entry.section), [
    prose(entry.content),
    list("Decisions", decisions, decided),
    list("Links", ends, related),
    list("Tasks", tasks, taskLine),
  ]);
}

/** The record that the address bar names, if it names one. */
export function addressedRecord() {
  const [, kind, id] = /^#memory\/(task|entry)\/(.+)/.exec(location.hash) ?? [];
  return id ? (kind === "task" ? task : entry)(decodeURIComponent(id)) : undefined;
}
