// Previews and diffs, with the lines of each hunk coloured.

import { html } from "./parts.js";
import { Component } from "./vendor/preact.js";

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const HEADING = /^(?:diff --git|index|---|\+\+\+) /;

/**
 * The text in runs of lines of one kind. Only the counts of its hunk tell a removed `-- comment` from a file's heading.
 * @param {string} text
 */
function runs(text) {
  /** @type {{kind: string, text: string}[]} */
  const found = [];
  const isDiff = /^@@ /m.test(text);
  let [toRemove, toAdd] = [0, 0];
  for (const line of text.split(/(?<=\n)/)) {
    let kind = "";
    const hunk = HUNK.exec(line);
    if (hunk) [kind, toRemove, toAdd] = ["hunk", Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
    else if (line[0] === "-" && toRemove > 0) [kind, toRemove] = ["removed", toRemove - 1];
    else if (line[0] === "+" && toAdd > 0) [kind, toAdd] = ["added", toAdd - 1];
    else if (line[0] === " ") [toRemove, toAdd] = [toRemove - 1, toAdd - 1];
    else if (isDiff && HEADING.test(line)) kind = "hunk";
    const last = found.at(-1);
    if (last?.kind === kind) last.text += line;
    else found.push({ kind, text: line });
  }
  return found;
}

/** @typedef {{text: string, label: string}} Shown */

/** A diff may have megabytes, so it is worked out again only when it differs. @extends {Component<Shown>} */
class Code extends Component {
  /** @param {Shown} next */
  shouldComponentUpdate(next) {
    return next.text !== this.props.text || next.label !== this.props.label;
  }

  /** @param {Shown} shown */
  render({ text, label }) {
    const content = runs(text).map(({ kind, text }) => html`<span class=${kind}>${text}</span>`);
    return html`<pre tabindex="0" aria-label=${label}>${content}</pre>`;
  }
}

/** @param {string} text @param {string} label */
export const code = (text, label) => html`<${Code} text=${text} label=${label} />`;
