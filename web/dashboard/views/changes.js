// Every change, whoever made it, with diffs and undo.

import { badge, button, empty, html, section, when, worktreeBadge } from "../parts.js";
import { call, inEachWorktree } from "../server.js";
import { changeRow, unlessLeftOut } from "./change.js";

/** @typedef {import("./change.js").Change} Change */

const ON_PAGE = 50;

let author = "";
/** Everyone whose changes have been shown. @type {Set<string>} */
const authors = new Set();
/** For each page before this one, the last change that it or an earlier one had of each worktree. @type {Record<string, string>[]} */
let pageEnds = [];

/** One more than a page of changes, if there are that many. @returns {Promise<Change[]>} */
async function load() {
  const lists = await inEachWorktree(async ({ worktree, project }) => {
    const wanted = { project, limit: ON_PAGE + 1, before: pageEnds.at(-1)?.[project], by: author || undefined };
    return (await call("changes_list", wanted)).changes.map((/** @type {object} */ change) => ({
      ...change,
      worktree,
      project,
    }));
  });
  // Each list keeps its own order, whatever the clock did, since a page ends at an id.
  const merged = [];
  while (merged.length <= ON_PAGE && lists.some((list) => list.length > 0)) {
    const newest = lists.reduce((one, other) => ((other[0]?.time ?? "") > (one[0]?.time ?? "") ? other : one));
    merged.push(newest.shift());
  }
  return merged;
}

/** @param {import("../parts.js").Page} page @param {Change} change */
function row(page, change) {
  const { changeId, time, agent, action, cause, path, to, undone, worktree, project } = change;
  const summary = html`${badge(action, action === "loss" ? "bad" : "")}${worktreeBadge(worktree)}
    <code class="grow">${to ? `${path} → ${to}` : path}</code>
    <span class="quiet">${agent}${cause && `, during ${cause}`} · ${changeId} · ${when(time)}</span>`;
  const [verb, done] = action === "loss" ? ["Restore", "Restored the lines in"] : ["Undo", "Took back the change to"];
  const undo = () => page.act(unlessLeftOut(`${done} ${path}.`), "change_undo", { changeId, project });
  return changeRow(page, change, summary, undone && action !== "loss" ? badge("undone") : button(verb, undo));
}

/** @param {import("../parts.js").Page} page */
export async function changes(page) {
  const found = await load();
  const shown = found.slice(0, ON_PAGE);
  for (const change of shown) authors.add(change.agent);
  if (authors.size === 0) return section("Changes", empty("No file has changed yet."));
  const turnTo = (/** @type {typeof pageEnds} */ ends) => {
    pageEnds = ends;
    page.refresh();
  };
  const choose = (/** @type {{target: HTMLSelectElement}} */ event) => {
    author = event.target.value;
    turnTo([]);
  };
  const end = { ...pageEnds.at(-1), ...Object.fromEntries(shown.map(({ project, changeId }) => [project, changeId])) };
  const [newer, older] = [pageEnds.slice(0, -1), [...pageEnds, end]];
  return section(
    "Changes",
    html`<label class="line">By <select value=${author} onChange=${choose}>
        <option value="">everyone</option>
        ${[...authors].sort().map((name) => html`<option key=${name} value=${name}>${name}</option>`)}
      </select></label>
      <ul class="rows">${shown.map((change) => row(page, change))}</ul>
      <div class="line pager">
        ${pageEnds.length > 0 && button("Newer", () => turnTo(newer))}
        ${found.length > ON_PAGE && button("Older", () => turnTo(older))}
      </div>`,
  );
}
