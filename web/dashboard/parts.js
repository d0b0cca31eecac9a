// The pieces that views are made of. Values become text nodes and attributes, never markup.

import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

const INVISIBLE = /(?![\t\n\r\u200d])[\p{Cc}\p{Cf}]/gu;

/**
 * Characters that hide or reorder text could make the page lie, so all text shows them as escapes.
 * @param {Content} content @returns {Content}
 */
function visible(content) {
  if (Array.isArray(content)) return content.map(visible);
  if (typeof content !== "string") return content;
  return content.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** @param {any} type @param {any} props @param {Content[]} children */
const element = (type, props, ...children) => h(type, props, ...children.map(visible));

export const html = htm.bind(element);

/**
 * @typedef {import("preact").ComponentChildren} Content
 * @typedef {object} Page What a view may do.
 * @property {() => void} refresh Loads and draws again now.
 * @property {(done: string | ((reply: any) => string), operation: string, args: object) => Promise<void>} act
 *   Calls an operation and says how it went. `done` may throw, for a reply that tells of a failure.
 */

/** @param {string} title @param {Content} content */
export const section = (title, content) =>
  html`<section key=${title} aria-label=${title}><h2>${title}</h2>${content}</section>`;

/** @param {string} text */
export const empty = (text) => html`<p class="empty">${text}</p>`;

/** @param {string} text @param {"" | "good" | "bad" | "busy"} [tone] */
export const badge = (text, tone = "") => html`<span class="badge ${tone}">${text}</span>`;

/**
 * It is keyed, so that a button with another meaning is another element, which `aim.js` knows to be new.
 * @param {string} label @param {() => void} press @param {string} [kind]
 */
export const button = (label, press, kind = "") =>
  html`<button key=${label} type="button" class=${kind} onClick=${press}>${label}</button>`;

/**
 * A table that becomes a stack of labelled values on a narrow screen. Rows are keyed, so a focused button stays with its row.
 * @template Row
 * @param {Row[]} rows @param {(row: Row) => string | number} key
 * @param {Record<string, (row: Row) => Content>} columns @param {string} whenEmpty
 */
export function table(rows, key, columns, whenEmpty) {
  if (rows.length === 0) return empty(whenEmpty);
  const cells = Object.entries(columns);
  return html`<table>
    <thead><tr>${cells.map(([label]) => html`<th scope="col">${label}</th>`)}</tr></thead>
    <tbody>
      ${rows.map((row) => html`<tr key=${key(row)}>${cells.map(([label, cell]) => html`<td data-label=${label}><div>${cell(row)}</div></td>`)}</tr>`)}
    </tbody>
  </table>`;
}

/**
 * A row that opens to show more. Its `facts` show either way.
 * @param {{key: string, open: boolean, toggle: () => void, summary: Content, actions?: Content, facts?: Content, details: Content}} row
 */
export const disclosure = ({ key, open, toggle, summary, actions, facts, details }) => html`<li key=${key} class="row">
  <div class="line">
    <button type="button" class="opener" aria-expanded=${open} onClick=${toggle}>${summary}</button>
    ${actions}
  </div>
  ${facts}
  ${open && html`<div class="details">${details}</div>`}
</li>`;

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} milliseconds */
export function duration(milliseconds) {
  if (milliseconds < 1000) return `${Number(milliseconds.toPrecision(2))} ms`;
  const seconds = milliseconds / 1000;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

/** @param {string} timestamp */
export function when(timestamp) {
  const ahead = Date.parse(timestamp) - Date.now();
  const text = Math.abs(ahead) < 1500 ? "now" : ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
  return html`<time datetime=${timestamp} title=${new Date(timestamp).toLocaleString()}>${text}</time>`;
}

/** A linked worktree, by the name of its folder. @param {string | null} [top] */
export const worktreeBadge = (top) =>
  top && html`<span title=${top}>${badge(`worktree ${top.slice(top.lastIndexOf("/") + 1)}`)}</span>`;
