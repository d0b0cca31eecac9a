// The calls that wait for a person, oldest first, so that a new one never moves a button.

import { code } from "../code.js";
import { badge, button, empty, html, section, when } from "../parts.js";
import { call } from "../server.js";

/** @typedef {{id: string, tool: string, prompt: string, project: string, preview: string, expiresAt: string}} Pending */

/** @param {import("../parts.js").Page} page */
export async function approvals(page) {
  const waiting = (await call("approvals_list")).pending.filter((/** @type {any} */ call) => !call.approved);
  const card = (/** @type {Pending} */ { id, tool, prompt, project, preview, expiresAt }) =>
    html`<article key=${id} class="approval" aria-label=${prompt}>
      <h3>${prompt}</h3>
      ${code(preview, "Preview")}
      <div class="line">
        <span class="quiet grow">${badge(project)} ${badge(tool)} expires ${when(expiresAt)}</span>
        ${button("Reject", () => page.act(`Rejected: ${prompt}`, "approval_answer", { id, approve: false }), "danger")}
        ${button("Approve", () => page.act(`Approved: ${prompt}`, "approval_answer", { id, approve: true }), "primary")}
      </div>
    </article>`;
  const nothing = "Nothing waits for you. With auth.mode set to interactive, changes wait here until you answer.";
  return {
    waiting: waiting.length,
    content: section("Approvals", waiting.length > 0 ? waiting.map(card) : empty(nothing)),
  };
}
