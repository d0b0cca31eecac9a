// How each project's database last answered. They are checked while the view is open, and when the person asks.

import { Feed } from "../feed.js";
import { badge, button, html, section, table, when } from "../parts.js";
import { call } from "../server.js";
import { Component } from "../vendor/preact.js";

/**
 * @typedef {object} Database
 * @property {string} project
 * @property {string | null} kind
 * @property {string | null} address
 * @property {number} inUse
 * @property {number} poolSize
 * @property {string | null} triedAt
 * @property {string | null} failure
 *
 * @typedef {{page: import("../parts.js").Page, databases: Database[]}} Props
 */

const CHECKS_APART_MILLISECONDS = 15_000;

/** @param {Database} database @param {boolean} isChecking */
function state({ inUse, poolSize, triedAt, failure }, isChecking) {
  if (isChecking || !triedAt) return badge("checking", "busy");
  if (failure)
    return html`<div class="bad">${badge("failed", "bad")} ${when(triedAt)}<p class="prose">${failure}</p></div>`;
  const use = inUse > 0 ? badge(`${inUse} of ${poolSize} in use`, "busy") : badge("idle", "good");
  return html`${use} <span class="quiet">answered ${when(triedAt)}</span>`;
}

/** @extends {Component<Props>} */
class Databases extends Component {
  /** By project. @type {Set<string>} */
  #checking = new Set();

  /** @param {Database[]} databases */
  async #check(databases) {
    const { page } = this.props;
    const projects = databases.map((database) => database.project).filter((name) => !this.#checking.has(name));
    if (projects.length === 0) return;
    for (const project of projects) this.#checking.add(project);
    page.refresh();
    await page.act("", "db_check", { projects });
    for (const project of projects) this.#checking.delete(project);
    page.refresh();
  }

  /** A check that passes would wipe out a failure before the person has seen it, so this leaves those out. */
  #routine = new Feed(() => {
    const projects = this.props.databases.filter(({ failure }) => !failure).map(({ project }) => project);
    return call("db_check", { projects });
  });

  componentDidMount() {
    this.#routine.poll();
  }

  componentDidUpdate() {
    this.#routine.poll(CHECKS_APART_MILLISECONDS);
  }

  /** @param {Props} props */
  render({ databases }) {
    // The projects of a monorepo mostly share one.
    const alike = Map.groupBy(databases, ({ address, failure }) => JSON.stringify([address, failure]));
    return table(
      [...alike.values()],
      ([first]) => first.project,
      {
        Projects: (group) => html`<strong>${group.map((database) => database.project).join(", ")}</strong>`,
        Database: ([{ kind, address }]) => kind && html`${kind} <code class="address">${address}</code>`,
        State: ([first]) => state(first, this.#checking.has(first.project)),
        Action: (group) => button("Check", () => this.#check(group)),
      },
      "No project has one. tools.db.url names it.",
    );
  }
}

/** @param {import("../parts.js").Page} page @param {Database[]} databases */
export const databasesSection = (page, databases) =>
  section("Databases", html`<${Databases} page=${page} databases=${databases} />`);
