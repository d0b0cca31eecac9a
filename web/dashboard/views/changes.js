// What agents changed through the file tools, with diffs and undo.

import { code } from "../code.js";
import { badge, button, disclosure, empty, html, section, when, worktreeBadge } from "../parts.js";
import { call, fromAllWorktrees } from "../server.js";

/** @typedef {{changeId: string, time: string, agent: string, action: string, path: string, to?: string, undone?: boolean, worktree: string | null, project: string}} Change */

const SHOWN = 200;

let author = "";
/** A change never changes, so its diff is fetched once. @type {{changeId: string, diff: Promise<string>} | null} */
let open = null;

/** @param {import("../parts.js").Page} page */
export async function changes(page) {
  /** @type {Change[]} */
  const all = await fromAllWorktrees("changes_list", "changes", { limit: SHOWN });
  const changes = all.toSorted((one, other) => other.time.localeCompare(one.time)).slice(0, SHOWN);
  if (changes.length === 0) return section("Changes", empty("No agent has changed a file yet."));
  const diff = await open?.diff;
  const row = (/** @type {Change} */ { changeId, time, agent, action, path, to, undone, worktree, project }) =>
    disclosure({
      key: changeId,
      open: open?.changeId === changeId,
      toggle() {
        const fetched = () =>
          call("change_diff", { changeId, project }).then(
            (reply) => reply.diff,
            (error) => error.message,
          );
        open = open?.changeId === changeId ? null : { changeId, diff: fetched() };
        page.refresh();
      },
      summary: html`${badge(action)}${worktreeBadge(worktree)}<code class="grow">${to ? `${path} → ${to}` : path}</code>
        <span class="quiet">${agent} · ${when(time)}</span>`,
      actions: undone
        ? badge("undone")
        : button("Undo", () => page.act(`Took back the change to ${path}.`, "change_undo", { changeId, project })),
      details: diff ? code(diff, "Diff") : empty("No lines changed."),
    });
  const choose = (/** @type {{target: HTMLSelectElement}} */ event) => {
    author = event.target.value;
    page.refresh();
  };
  const authors = [...new Set([...changes.map((change) => change.agent), author])].filter(Boolean).sort();
  return section(
    "Changes",
    html`<label class="line">By <select value=${author} onChange=${choose}>
        <option value="">every agent</option>
        ${authors.map((name) => html`<option key=${name}>${name}</option>`)}
      </select></label>
      <ul class="rows">${changes.filter((change) => !author || change.agent === author).map(row)}</ul>`,
  );
}
