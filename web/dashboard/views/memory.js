// The task board, the entries and their search.

import { badge, empty, html, section, when } from "../parts.js";
import { call } from "../server.js";
import { addressedRecord, addressOf, standing } from "./records.js";

/**
 * @typedef {import("../parts.js").Content} Content
 * @typedef {{page: number, limit: number, total: number, totalPages: number}} Pagination
 * @typedef {import("./records.js").Standing & {id: string, title: string, waits: boolean}} Card
 * @typedef {{status: keyof typeof COLUMNS, cards: Card[], pagination: Pagination}} Column
 * @typedef {import("./records.js").Named & import("./records.js").Authors & {section: string, updated_at: string}} Heading
 * @typedef {(change: Partial<typeof choice>) => void} Choose
 */

const COLUMNS = { pending: "Pending", in_progress: "In progress", completed: "Completed", cancelled: "Cancelled" };

/** An empty `project` is the one bound to this repository. */
const choice = { project: "", query: "", entriesPage: 1, boardPages: {} };
/** The record that was opened last, whose link gets the focus back. */
let cameFrom = "";

/** @param {string} address @param {string} kind @param {Content} content */
function recordLink(address, kind, content) {
  const restore = (/** @type {HTMLElement | null} */ link) => {
    if (!link || address !== cameFrom || location.hash === address) return;
    cameFrom = "";
    link.focus();
  };
  const open = () => {
    cameFrom = address;
  };
  return html`<li key=${address}><a class=${kind} href=${address} ref=${restore} onClick=${open}>${content}</a></li>`;
}

/** @param {Pagination} pagination @param {(page: number) => void} turn */
function pager({ page, limit, total, totalPages }, turn) {
  if (totalPages === 1 && page === 1) return null;
  const step = (/** @type {string} */ label, /** @type {number} */ to) =>
    html`<button type="button" disabled=${to < 1 || to > totalPages} onClick=${() => turn(to)}>${label}</button>`;
  const range = page > totalPages ? "No more" : `${(page - 1) * limit + 1}–${Math.min(page * limit, total)}`;
  return html`<div class="line pager">
    <span class="quiet grow">${range}</span>${step("Previous", Math.min(page - 1, totalPages))}${step("Next", page + 1)}
  </div>`;
}

/** @param {Choose} choose */
async function board(choose) {
  /** @type {{columns: Column[]}} */
  const { columns } = await call("memory_board", { project_id: choice.project, pages: choice.boardPages });
  if (columns.every((column) => column.pagination.total === 0))
    return section(
      "Tasks",
      empty("There are no tasks. Agents add them with task-create and take them with task-claim."),
    );
  const card = (/** @type {Card} */ card) =>
    recordLink(
      addressOf("task", card.id),
      "card",
      html`<div>${card.title}</div><div class="quiet">${standing(card)} ${card.waits && badge("waits")}</div>`,
    );
  const column = (/** @type {Column} */ { status, cards, pagination }) =>
    html`<div key=${status} role="group" aria-label=${COLUMNS[status]}>
      <h3>${COLUMNS[status]} <span class="quiet">${pagination.total}</span></h3>
      ${pager(pagination, (page) => choose({ boardPages: { ...choice.boardPages, [status]: page } }))}
      <ul class="rows">${cards.map(card)}</ul>
    </div>`;
  const shown = columns.filter((column) => column.status !== "cancelled" || column.pagination.total > 0);
  return section("Tasks", html`<div class="board">${shown.map(column)}</div>`);
}

/** @param {Heading[]} headings */
function rows(headings) {
  const row = (/** @type {Heading} */ { id, title, section, status, updated_at, created_by, updated_by }) => {
    const authors = [...new Set([created_by, updated_by])].filter(Boolean).join(", ");
    const facts = html`${status} · ${authors && `${authors} · `}${when(updated_at)}`;
    const content = html`${badge(section)}<span class="grow">${title}</span><span class="quiet">${facts}</span>`;
    return recordLink(addressOf("entry", id), "heading row", content);
  };
  return html`<ul class="rows">${headings.map(row)}</ul>`;
}

/** @param {Choose} choose @param {string} query */
async function entries(choose, query) {
  /** @type {{entries: Heading[], related: Heading[], pagination: Pagination}} */
  const { entries, related, pagination } = await call("memory_entries", {
    project_id: choice.project,
    query,
    page: choice.entriesPage,
  });
  const nothing = query
    ? "No entry has all of those words."
    : "Nothing is saved yet. Agents add plans and designs with entry-create.";
  return section("Entries", [
    pager(pagination, (entriesPage) => choose({ entriesPage })),
    pagination.total > 0 ? rows(entries) : empty(nothing),
    related.length > 0 && html`<h4>Related: these have some of the words</h4>${rows(related)}`,
  ]);
}

/** @param {Choose} choose */
async function content(choose) {
  const [record, query] = [addressedRecord(), choice.query.trim()];
  if (record) return await record;
  return await Promise.all([!query && board(choose), entries(choose, query)]);
}

/** @param {import("../parts.js").Page} page */
export async function memory(page) {
  /** @type {Choose} */
  const choose = (change) => {
    Object.assign(choice, change);
    cameFrom = "";
    if (location.hash === "#memory") page.refresh();
    else location.hash = "#memory";
  };
  const isRecord = location.hash.includes("/");
  /** @type {[{projects: {id: string, name: string}[]}, Content]} */
  const [{ projects }, shown] = await Promise.all([
    call("project-list"),
    // The search and the picker stay, since another query or project may work.
    content(choose).catch((error) => html`<section>${empty(error.message)}</section>`),
  ]);
  const search = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    choose({ query: target.value, entriesPage: 1 });
  const pick = (/** @type {{target: HTMLSelectElement}} */ { target }) =>
    choose({ project: target.value, entriesPage: 1, boardPages: {} });
  return html`<div class="line finder">
      <input class="grow" type="search" aria-label="Search entries" placeholder="Search entries and decisions" defaultValue=${choice.query} onInput=${search} />
      <label class="line">Memory of <select value=${choice.project} onChange=${pick}>
        <option value="">this repository</option>
        ${projects.map(({ id, name }) => html`<option key=${id} value=${id}>${name}</option>`)}
      </select></label>
    </div>
    ${isRecord && html`<p><a href="#memory">Back to the list</a></p>`}
    ${shown}`;
}
