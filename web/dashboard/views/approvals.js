// The calls that wait for a person, oldest first, and what has become of those that were approved.

import { code } from "../code.js";
import { dismissButton, isDismissed } from "../dismissed.js";
import { badge, button, empty, html, section, when } from "../parts.js";
import { call } from "../server.js";

/**
 * @typedef {object} Listed
 * @property {string} id
 * @property {string} tool
 * @property {string} prompt
 * @property {string} project
 * @property {"open" | keyof typeof STAGES} stage
 * @property {string} [reason]
 * @property {string} since
 * @property {string} expiresAt
 */

/** Each stage after an approval: its badge, its tone, and what it means. */
const STAGES = /** @type {const} */ ({
  approved: ["waits for its agent", "busy", "It runs once the agent asks again."],
  running: ["running", "busy", ""],
  done: ["carried out", "good", ""],
  failed: ["failed", "bad", "Its agent was told:"],
  void: ["void", "bad", "What it would change had changed since the preview, so nothing was done."],
  rejected: ["withdrawn", "", "Nothing was done."],
  expired: ["expired", "bad", "Its agent did not come back for it, so nothing was done."],
  cancelled: ["cancelled", "bad", "Its agent gave up on it."],
});
/** Bad news stays until it is dismissed. */
const GOOD_NEWS_MILLISECONDS = 15_000;

/** A preview never changes, so it is fetched once. @type {Map<string, string>} */
const previews = new Map();

/** @param {Listed[]} open */
async function fetchPreviews(open) {
  for (const id of previews.keys()) if (!open.some((listed) => listed.id === id)) previews.delete(id);
  // One that fails has just ended, or is asked for again in a second. Until then it has no card.
  const fetched = (/** @type {Listed} */ { id }) =>
    call("approval_preview", { id }).then(
      ({ preview }) => previews.set(id, preview),
      () => {},
    );
  await Promise.all(open.filter(({ id }) => !previews.has(id)).map(fetched));
}

/** @param {import("../parts.js").Page} page @param {Listed} listed */
function card(page, { id, tool, prompt, project, expiresAt }) {
  return html`<article key=${id} class="approval">
    <h3>${prompt}</h3>
    ${code(previews.get(id) ?? "", "Preview")}
    <div class="line end">
      <span class="quiet grow">${badge(project)} ${badge(tool)} expires ${when(expiresAt)}</span>
      ${button("Reject", () => page.act(`Rejected: ${prompt}`, "approval_answer", { id, approve: false }), "danger")}
      ${button("Approve", () => page.act("", "approval_answer", { id, approve: true }), "primary")}
    </div>
  </article>`;
}

/** @param {import("../parts.js").Page} page @param {Listed} listed */
function answered(page, { id, prompt, stage, reason, since }) {
  if (stage === "open" || isDismissed(id)) return null;
  const [label, tone, meaning] = STAGES[stage];
  const isGoodNews = stage === "done" || stage === "rejected";
  if (isGoodNews && Date.now() - Date.parse(since) > GOOD_NEWS_MILLISECONDS) return null;
  const withdraw = () => page.act("", "approval_answer", { id, approve: false });
  return html`<li key=${id} class="row line">
    <div class="grow">${badge(label, tone)} ${prompt}<div class="quiet prose">${meaning} ${reason}</div></div>
    ${stage === "approved" && button("Withdraw", withdraw, "danger")} ${tone === "bad" && dismissButton(page, id)}
  </li>`;
}

/** @param {import("../parts.js").Page} page */
export async function approvals(page) {
  /** @type {{calls: Listed[]}} */
  const { calls } = await call("approvals_list");
  const open = calls.filter((listed) => listed.stage === "open");
  await fetchPreviews(open);
  const cards = open.filter(({ id }) => previews.has(id)).map((listed) => card(page, listed));
  const nothing = "Nothing waits for you. With auth.mode set to interactive, changes wait here until you answer.";
  const content = html`${cards.length > 0 ? cards : empty(nothing)}
    <ul class="rows answered">${calls.map((listed) => answered(page, listed))}</ul>`;
  return { waiting: open.length, content: section("Approvals", content) };
}
