// From the values of a form to a request, and to the curl line that sends the same one.

/**
 * @typedef {{method: string, url: string, body: string | null}} Prepared
 * @typedef {{name: string, in: string}} Place Where a value goes: in the path or in the query.
 */

export const JSON_TYPE = "application/json";

/** A URL cannot hold these as values, however they are encoded: they would lead to another route. */
const NO_IDS = ["", ".", ".."];

/** @param {string} value */
export const isId = (value) => !NO_IDS.includes(value.trim());

/**
 * A value that is no id gives way to the name of its place, which no row has.
 * @param {string} method @param {string} path @param {Place[]} places @param {FormData} form @param {string} agent
 * @returns {Prepared}
 */
export function prepare(method, path, places, form, agent) {
  const value = (/** @type {string} */ name) => String(form.get(name)).toWellFormed();
  const filled = path.replace(/\{(\w+)\}/g, (_, name) =>
    isId(value(name)) ? encodeURIComponent(value(name).trim()) : name.toUpperCase(),
  );
  const url = new URL(filled, location.origin);
  for (const { name } of places.filter((place) => place.in === "query" && value(place.name))) {
    url.searchParams.set(name, value(name));
  }
  if (agent) url.searchParams.set("agent", agent);
  return { method, url: url.href, body: form.has("body") ? value("body") : null };
}

/** @param {Prepared} request @param {string} token */
export function send({ method, url, body }, token) {
  return fetch(url, { method, body, headers: { Authorization: `Bearer ${token}`, "Content-Type": JSON_TYPE } });
}

/** One word of a POSIX shell. @param {string} text */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * It asks for the token when it runs, so that it can be shown and shared.
 * @param {Prepared} request @param {{needsToken: boolean, isFile: boolean}} route
 */
export function curlLine({ method, url, body }, { needsToken, isFile }) {
  return [
    `curl ${isFile ? "-OJ " : ""}${method === "GET" ? "" : `-X ${method} `}${quoted(url)}`,
    needsToken && '-H "Authorization: Bearer $(better-mcp token)"',
    body !== null && `-H 'Content-Type: ${JSON_TYPE}' --data-raw ${quoted(body)}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}
