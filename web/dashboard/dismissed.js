// What the person has chosen not to be shown again, kept by the browser.

import { button } from "./parts.js";

const STORED = "better-mcp-dismissed";
const MOST_KEPT = 500;

/** @type {string[]} */
const keys = JSON.parse(localStorage.getItem(STORED) ?? "[]");

/** @param {string} key */
export const isDismissed = (key) => keys.includes(key);

/** @param {import("./parts.js").Page} page @param {string} key */
export const dismissButton = (page, key) =>
  button("Dismiss", () => {
    keys.push(key);
    localStorage.setItem(STORED, JSON.stringify(keys.slice(-MOST_KEPT)));
    page.refresh();
  });
