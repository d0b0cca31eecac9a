// Who is here, and which paths they hold.

import { button, html, section, table, when, worktreeBadge } from "../parts.js";
import { call, fromAllWorktrees } from "../server.js";

/**
 * @typedef {{name: string, project: string, worktree?: string, lastTool: string | null, lastCallAt: string | null}} Agent
 * @typedef {{id: number, paths: string[], agent: string, reason: string | null, expiresAt: string, worktree: string | null, project: string}} Lease
 */

/** @param {import("../parts.js").Page} page */
export async function agents(page) {
  /** @type {[{agents: Agent[]}, Lease[]]} */
  const [{ agents }, leases] = await Promise.all([call("agents_list"), fromAllWorktrees("leases_list", "leases")]);
  const present = table(
    agents,
    (agent) => agent.name,
    {
      Agent: (agent) => html`<strong>${agent.name}</strong>`,
      Project: (agent) => html`${agent.project} ${worktreeBadge(agent.worktree)}`,
      "Last call": (agent) => (agent.lastTool ? html`<code>${agent.lastTool}</code>` : "none yet"),
      When: (agent) => agent.lastCallAt && when(agent.lastCallAt),
    },
    "No agent is connected. “better-mcp connect” prints the entry for your client.",
  );
  const held = table(
    leases,
    (lease) => `${lease.project} ${lease.id}`,
    {
      Paths: (lease) => html`<code>${lease.paths.join(", ")}</code> ${worktreeBadge(lease.worktree)}`,
      "Held by": (lease) => lease.agent,
      Reason: (lease) => lease.reason,
      Ends: (lease) => when(lease.expiresAt),
      Action: ({ id, agent, project }) =>
        button("Break", () => page.act(`Broke the lease of ${agent}.`, "lease_break", { id, project }), "danger"),
    },
    "No paths are leased. Agents reserve them with workspace_lease.",
  );
  return [section("Agents", present), section("Leases", held)];
}
