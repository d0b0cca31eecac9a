// Puts together what the server knows of each agent, and of `outside`, in each worktree.

import { call, inEachWorktree } from "../server.js";

/**
 * @typedef {{name: string, project: string, worktree?: string, lastTool: string | null, lastCallAt: string | null}} Agent
 * @typedef {{id: number, paths: string[], agent: string, reason: string | null, expiresAt: string}} Lease
 * @typedef {{name: string | null, active: boolean, files: number, version: string}} Holder
 * @typedef {import("./change.js").Change & {victims: string[], files: number, paths: string[]}} Loss
 * @typedef {import("../server.js").Worktree & {branch: string | null, holders: Holder[], losses: Loss[], leases: Lease[]}} Worktree
 *
 * @typedef {object} Party
 * @property {string} key
 * @property {string | null} name Null for `outside`.
 * @property {Worktree} place
 * @property {Agent} [agent] Set while it is connected, also where it has moved to another worktree.
 * @property {Holder} [holder] Set where it has uncommitted lines.
 * @property {Lease[]} leases
 */

/** @param {Worktree} place @param {Agent[]} agents @returns {Party[]} */
function partiesIn(place, agents) {
  const here = agents.filter((agent) => (agent.worktree ?? null) === place.worktree);
  const named = [...here, ...place.holders].map(({ name }) => name);
  const names = new Set([...named, ...place.leases.map((lease) => lease.agent)].filter((name) => name !== null).sort());
  const hasOutside = place.worktree === null || named.includes(null);
  return [...names, ...(hasOutside ? [null] : [])].map((name) => ({
    key: JSON.stringify([place.project, name]),
    name,
    place,
    agent: agents.find((agent) => agent.name === name),
    holder: place.holders.find((holder) => holder.name === name),
    leases: place.leases.filter((lease) => lease.agent === name),
  }));
}

export async function partiesAndLosses() {
  /** @param {import("../server.js").Worktree} worktree @returns {Promise<Worktree>} */
  const state = async ({ worktree, project }) => {
    const [work, { leases }] = await Promise.all([call("work_list", { project }), call("leases_list", { project })]);
    const losses = work.losses.map((/** @type {object} */ loss) => ({ ...loss, worktree, project }));
    return { ...work, losses, leases, worktree, project };
  };
  const [{ agents }, places] = await Promise.all([call("agents_list"), inEachWorktree(state)]);
  const losses = places.flatMap((place) => place.losses).sort((one, other) => other.time.localeCompare(one.time));
  return { parties: places.flatMap((place) => partiesIn(place, agents)), losses };
}
