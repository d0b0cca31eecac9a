// One change or loss as a row that opens to its diff, and taking it back.

import { code } from "../code.js";
import { disclosure, empty } from "../parts.js";
import { call } from "../server.js";

/**
 * @typedef {object} Change
 * @property {string} changeId
 * @property {string} time
 * @property {string} agent
 * @property {string} action
 * @property {string} [cause]
 * @property {string} path
 * @property {string} [to]
 * @property {boolean} [undone]
 * @property {string | null} worktree
 * @property {string} project
 */

/** The open row, whose diff is fetched once. @type {{changeId: string, diff: string} | null} */
let open = null;

/**
 * @param {import("../parts.js").Page} page @param {Change} change
 * @param {import("../parts.js").Content} summary @param {import("../parts.js").Content} actions
 */
export function changeRow(page, { changeId, project }, summary, actions) {
  const isOpen = open?.changeId === changeId;
  const toggle = async () => {
    const fetched = () => call("change_diff", { changeId, project }).catch((error) => ({ diff: error.message }));
    open = isOpen ? null : { changeId, diff: (await fetched()).diff };
    page.refresh();
  };
  const details = open?.diff ? code(open.diff, "Diff") : empty("No lines changed.");
  return disclosure({ key: changeId, open: isOpen, toggle, summary, actions, details });
}

/**
 * Words the reply to an undo. One that left something out counts as a failure, so that it stays on the screen.
 * @param {string} done
 * @returns {(reply: {restored: string[], conflicts?: string[], notices?: string[]}) => string}
 */
export const unlessLeftOut =
  (done) =>
  ({ restored, conflicts, notices = [] }) => {
    if (!conflicts) return done;
    throw new Error([restored.length > 0 ? "Only a part was done." : "Nothing was changed.", ...notices].join("\n"));
  };
