// Signing in, and calling the server's operations as the person.

// Not a cookie: browsers send those to every port of localhost, also to a server that an agent started.
const CREDENTIAL = "better-mcp-dashboard";

let isLinkRefused = false;

export class SignedOut extends Error {
  /** @type {"never" | "link" | "restart"} */
  reason = isLinkRefused ? "link" : localStorage.getItem(CREDENTIAL) ? "restart" : "never";
}
export class ServerGone extends Error {}

/** @param {string} path @param {object} body @returns {Promise<any>} */
async function post(path, body) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(CREDENTIAL)}`, "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new ServerGone("The server is not running.");
  });
  const reply = await response.json();
  isLinkRefused &&= !response.ok;
  if (response.ok) return reply;
  throw response.status === 401 ? new SignedOut(reply.message) : new Error(reply.message);
}

/** Trades the code of a sign-in link for a credential, and takes it out of the address bar. */
export async function signIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("sign-in");
  if (code === null) return;
  history.replaceState(null, "", "/");
  // After a used link, an earlier credential may still be good; if not, the first call says so.
  const reply = await post("/dashboard/sign-in", { code }).catch(() => null);
  if (reply) localStorage.setItem(CREDENTIAL, reply.credential);
  else isLinkRefused = true;
}

/** @param {string} operation @param {object} [args] */
export function call(operation, args = {}) {
  return post(`/dashboard/call/${operation}`, args);
}

/**
 * `worktree` is null for the main checkout, and `project` is what sends a call there.
 * @typedef {{worktree: string | null, project: string}} Worktree
 */

/**
 * Loads something from every worktree in use.
 * @template T @param {(worktree: Worktree) => Promise<T>} load @returns {Promise<T[]>}
 */
export async function inEachWorktree(load) {
  return Promise.all((await call("worktrees_list")).worktrees.map(load));
}
