// The page: any trouble, the approvals, then one view, drawn again every second.

import { drawCarefully, guardClicks, isAiming } from "./aim.js";
import { Feed } from "./feed.js";
import { button, empty, html } from "./parts.js";
import { call, signIn } from "./server.js";
import { brokenConfig, hungServer, lostServer, overdue } from "./trouble.js";
import { render } from "./vendor/preact.js";
import { approvals } from "./views/approvals.js";
import { changes } from "./views/changes.js";
import { health } from "./views/health.js";
import { jobs } from "./views/jobs.js";
import { memory } from "./views/memory.js";
import { work } from "./views/work.js";

const VIEWS = { Work: work, Jobs: jobs, Changes: changes, Memory: memory, Server: health };
const REFRESH_MILLISECONDS = 1000;
/** However busy the pointer is, the page is never older than this. */
const LONGEST_PAUSE_MILLISECONDS = 5000;
const SUCCESS_SHOWN_MILLISECONDS = 6000;

/** What became of the last thing that the person did. @type {{text: string, failed: boolean, at: number} | null} */
let outcome = null;
/** The calls under way, so that a double click sends one. @type {Set<string>} */
const underWay = new Set();
let drawnAt = 0;

/** @type {import("./parts.js").Page} */
const page = {
  async refresh() {
    await Promise.all([top, view.feed].map((feed) => feed.ask().then(draw)));
  },
  async act(done, operation, args) {
    const key = JSON.stringify([operation, args]);
    if (underWay.has(key)) return;
    underWay.add(key);
    try {
      const reply = await call(operation, args);
      tell(typeof done === "string" ? done : done(reply), false);
    } catch (error) {
      tell(/** @type {Error} */ (error).message, true);
    }
    await page.refresh();
    underWay.delete(key);
  },
};

/** What stands above every view. */
const top = new Feed(async () => {
  const [{ waiting, content }, { problem }] = await Promise.all([approvals(page), call("config_state")]);
  return { waiting, content: [problem && brokenConfig(problem), content] };
});
let view = chosenView();

function chosenView() {
  const views = Object.entries(VIEWS);
  const [name, load] = views.find(([name]) => location.hash.split("/")[0] === `#${name.toLowerCase()}`) ?? views[0];
  return { name, feed: new Feed(/** @type {() => Promise<import("./parts.js").Content>} */ () => load(page)) };
}

/** @param {string} text @param {boolean} failed */
function tell(text, failed) {
  outcome = text ? { text, failed, at: Date.now() } : null;
}

/** It floats, so that it is on the screen wherever the person is, and moves nothing. */
function outcomeNote() {
  const dismiss = () => {
    outcome = null;
    draw();
  };
  const isShown = outcome && (outcome.failed || Date.now() - outcome.at < SUCCESS_SHOWN_MILLISECONDS);
  return html`<div role="status">${
    isShown &&
    html`<div class="outcome line ${outcome?.failed ? "bad" : ""}"><p class="grow prose">${outcome?.text}</p>${button("Dismiss", dismiss)}</div>`
  }</div>`;
}

function body() {
  const link = (/** @type {string} */ name) =>
    html`<a href="#${name.toLowerCase()}" aria-current=${name === view.name ? "page" : undefined}>${name}</a>`;
  const [hungFor, slowFor] = [overdue(top), overdue(view.feed)];
  const problem = (/** @type {string} */ text) => html`<section>${empty(text)}</section>`;
  return html`${hungFor && hungServer(hungFor)}
    <div inert=${Boolean(hungFor)}>
      ${top.error ? problem(top.error.message) : top.value?.content}
      <nav aria-label="Views">${Object.keys(VIEWS).map(link)}</nav>
      ${slowFor && !hungFor && problem(`This view has waited ${slowFor} for the server, and may be out of date.`)}
      <div key=${view.name}>${view.feed.error ? problem(view.feed.error.message) : view.feed.value}</div>
    </div>`;
}

function draw() {
  drawnAt = Date.now();
  document.title = top.value?.waiting ? `(${top.value.waiting}) better-mcp` : "better-mcp";
  const content = html`<header><h1>better-mcp</h1></header><main>${lostServer(top.error) || body()}</main>${outcomeNote()}`;
  drawCarefully(() => render(content, document.body));
}

function drawUnlessAiming() {
  if (!isAiming() || Date.now() - drawnAt > LONGEST_PAUSE_MILLISECONDS) draw();
}

async function navigate() {
  outcome = null;
  await signIn();
  const chosen = chosenView();
  if (chosen.name !== view.name) view = chosen;
  page.refresh();
}

guardClicks(() => {
  tell("That had just moved, so your click did nothing.", true);
  draw();
});
addEventListener("hashchange", navigate);
await navigate();
setInterval(() => {
  for (const feed of [top, view.feed]) feed.poll().then(drawUnlessAiming);
}, REFRESH_MILLISECONDS);
