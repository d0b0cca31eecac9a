// What is wrong with the server or the sign-in, said as it is.

import { duration, html } from "./parts.js";
import { ServerGone, SignedOut } from "./server.js";

/** An answer that takes longer is worth a word. */
const PATIENCE_MILLISECONDS = 3000;

const SIGNED_OUT = {
  never: ["You are not signed in", "For a sign-in link, run"],
  link: ["That sign-in link is used up", "A link works once, within ten minutes. For a new one, run"],
  restart: ["The server has restarted", "Your sign-in ended with the old one. For a new link, run"],
};

/** @param {string} heading @param {import("./parts.js").Content} content */
export const trouble = (heading, content) =>
  html`<section class="trouble" role="alert"><h2>${heading}</h2>${content}</section>`;

/** @param {string} advice @param {string} command */
const remedy = (advice, command) => html`<p>${advice} <code>${command}</code> in your workspace.</p>`;

/** How long a feed has waited, if that is too long. @param {{waitingSince?: number}} feed */
export function overdue({ waitingSince = Infinity }) {
  const waited = Date.now() - waitingSince;
  return waited > PATIENCE_MILLISECONDS && duration(waited);
}

/** For an error after which no call works. @param {Error} [error] */
export function lostServer(error) {
  if (error instanceof SignedOut) {
    const [heading, advice] = SIGNED_OUT[error.reason];
    return trouble(heading, remedy(advice, "better-mcp dashboard"));
  }
  const advice = "This page keeps trying. To start it again, run";
  return error instanceof ServerGone && trouble("The server is not running", remedy(advice, "better-mcp dashboard"));
}

/** @param {string} waited */
export const hungServer = (waited) =>
  trouble(
    `The server has not answered for ${waited}`,
    remedy("What is below may be out of date. If it stays so, run", "better-mcp stop"),
  );

/** @param {string} problem */
export const brokenConfig = (problem) =>
  trouble("The config is broken, so the last good one stays in force", html`<p class="prose">${problem}</p>`);
