import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, describe, test } from "node:test";
import { checkLayout, press, see, until, view } from "./page.mjs";
import { openShop, sh, write } from "./shop.mjs";

/** Waits until a project's row among the databases has this badge, and matches. */
const databaseOf = (project, badge, pattern) =>
  until(
    `the database of ${project} to be ${badge}`,
    (project, badge, pattern) =>
      [...document.querySelectorAll("[aria-label=Databases] tbody tr")].some(
        (row) =>
          row.querySelector("strong").textContent.includes(project) &&
          row.querySelector(badge) &&
          new RegExp(pattern).test(row.textContent),
      ),
    project,
    badge,
    pattern.source,
  );

describe("the server view", () => {
  const shop = openShop();
  /** It takes connections and never answers. */
  const hung = createServer((socket) => socket.on("error", () => {}).resume());
  after(() => hung.close());

  test("a database is idle, or red with the reason and its age", async () => {
    assert.ok(process.env.TEST_POSTGRES_URL, "tests/run starts a PostgreSQL");
    await once(hung.listen(0, "127.0.0.1"), "listening");
    write("packages/api/.env", `DATABASE_URL=${process.env.TEST_POSTGRES_URL}`);
    write("packages/web/.env", `DATABASE_URL=postgres://app@127.0.0.1:${hung.address().port}/app`);
    write("packages/billing/.env", "DATABASE_URL=sqlite:billing.db");
    write("billing.db", "This is no database. ".repeat(100));
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the server expands it
    write("better-mcp.json", { tools: { db: { url: "${DATABASE_URL}" } } });
    await shop.api("db_query", { sql: "SELECT 1" });
    await assert.rejects(shop.billing("db_schema"), /not a database/);

    await view("Server");
    await databaseOf("api", ".badge.good", /postgres.*idle answered/);
    await databaseOf("billing", ".badge.bad", /failed (now|\d+ \w+ ago).*not a database/);
    await databaseOf("web", ".badge.bad", /failed (now|\d+ \w+ ago).*timed out/);
    await databaseOf("shop", ".badge.bad", /failed (now|\d+ \w+ ago).*DATABASE_URL/);
    await see("Shared actors");
    await checkLayout("Server");
  });

  test("a check clears a failure once it is mended", async () => {
    sh("rm billing.db && sqlite3 billing.db 'CREATE TABLE charges (id)'");
    await press("Check", "billing.db");
    await databaseOf("billing", ".badge.good", /idle/);
  });

  test("one that breaks while the view is open turns red", async () => {
    write("billing.db", "This is no database. ".repeat(1000));
    await databaseOf("billing", ".badge.bad", /not a database/);
  });
});
