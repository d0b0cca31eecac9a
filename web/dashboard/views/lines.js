// The uncommitted lines of the party that is open in the Work view, and taking them back.

import { code } from "../code.js";
import { badge, button, counted, html } from "../parts.js";
import { call } from "../server.js";
import { unlessLeftOut } from "./change.js";

/**
 * @typedef {{path: string, from: string | null, own: string, shared: string, others: string[], likely: string[]}} File
 * @typedef {{files: File[], pages: number, version: string}} Diff
 */

/** What is shown. It is fetched again only for another party, page or version. */
let shown = { key: "", number: 1, diff: /** @type {Diff | null} */ (null) };
/** The version of which the person is being asked whether to take it back. @type {string | null} */
let questioned = null;

/** @param {import("./parties.js").Party} party */
async function load({ key, name, place, holder }) {
  if (shown.key !== key) [shown, questioned] = [{ key, number: 1, diff: null }, null];
  const wanted = shown;
  const fetched = () => call("work_diff", { project: place.project, name, page: wanted.number });
  // A diff that the person is deciding on stays as it is. The server refuses to take back any other.
  if (!wanted.diff || (wanted.diff.version !== holder?.version && questioned === null)) wanted.diff = await fetched();
  if (wanted.diff && wanted.number > wanted.diff.pages) {
    wanted.number = Math.max(wanted.diff.pages, 1);
    wanted.diff = await fetched();
  }
  return /** @type {{number: number, diff: Diff}} */ ({ ...wanted });
}

/** The heading names the file already. @param {string} diff */
const hunks = (diff) => diff.replace(/^--- .*\n\+\+\+ .*\n/, "");

/** @param {File} file */
const file = ({ path, from, own, shared, others, likely }) => html`<li key=${path}>
  <h4><code>${from ? `${from} → ${path}` : path}</code> ${likely.map((name) => badge(`likely ${name}`))}</h4>
  ${own && code(hunks(own), `Diff of ${path}`)}
  ${shared && html`<p class="quiet">Together with ${others.join(", ") || "a formatter"}:</p>${code(hunks(shared), `Shared lines of ${path}`)}`}
</li>`;

/** @param {import("../parts.js").Page} page @param {import("./parties.js").Party} party @param {Diff} diff */
function takingBack(page, { name, place, holder }, { version }) {
  const ask = (/** @type {string | null} */ about) => {
    questioned = about;
    page.refresh();
  };
  if (questioned !== version) return button("Take back all…", () => ask(version), "danger");
  const confirm = () => {
    questioned = null;
    const done = (/** @type {{restored: string[], notices?: string[]}} */ reply) => {
      const upshot = unlessLeftOut(`Took back the work of ${name}. Undo, under Changes, brings it back.`)(reply);
      // A notice here tells of something that is left, such as what git has staged.
      if (reply.notices) throw new Error([upshot, ...reply.notices].join("\n"));
      return upshot;
    };
    page.act(done, "work_take_back", { project: place.project, name, version });
  };
  return html`<span class="grow">
      Take back the lines of ${name} in ${counted(holder?.files ?? 0, "file")}, with any edits of yours inside them?
    </span>
    ${button("Keep", () => ask(null))} ${button("Take back", confirm, "danger")}`;
}

/** @param {import("../parts.js").Page} page @param {import("./parties.js").Party} party */
export async function uncommittedLines(page, party) {
  const { number, diff } = await load(party);
  const turnTo = (/** @type {number} */ number) => {
    [shown, questioned] = [{ key: party.key, number, diff: null }, null];
    page.refresh();
  };
  const pager = html`<div class="line pager">
    ${number > 1 && button("Previous", () => turnTo(number - 1))}
    <span class="quiet">Page ${number} of ${diff.pages}</span>
    ${number < diff.pages && button("Next", () => turnTo(number + 1))}
  </div>`;
  return html`${diff.pages > 1 && pager}
    <ul class="files">${diff.files.map(file)}</ul>
    ${party.name !== null && html`<div class="line end">${takingBack(page, party, diff)}</div>`}`;
}
