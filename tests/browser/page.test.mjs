import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { browser, count, page, press, see, seeNo, view } from "./page.mjs";
import { openShop, run, setMode, write } from "./shop.mjs";

const MARKUP = "<img src=x onerror=alert(1)>";

describe("the page", () => {
  const shop = openShop();

  test("the link signs in once and leaves the address bar", async () => {
    assert.equal(await page.evaluate(() => location.href), `${shop.origin}/`);
    const stranger = await browser.createBrowserContext();
    const tab = await stranger.newPage();
    await tab.goto(shop.origin);
    await tab.waitForSelector("::-p-text(You are not signed in)");
    await tab.goto(shop.link);
    await tab.waitForSelector("::-p-text(That sign-in link is used up)");
    await stranger.close();
    await page.bringToFront();
  });

  test("neither an agent's token nor its command passes for the person", async () => {
    const headers = { Authorization: `Bearer ${run("token")}`, "Content-Type": "application/json" };
    const reply = await fetch(`${shop.origin}/dashboard/call/approvals_list`, { method: "POST", headers, body: "{}" });
    assert.equal(reply.status, 401);
    if (process.platform === "linux")
      assert.match((await shop.api("shell_run", { command: "ask" })).stderr, /Only a person/);
  });

  test("markup in a file name, a diff and an entry stays text", async () => {
    await shop.web("fs_write", { path: `${MARKUP}.txt`, content: `<b>${MARKUP}</b>\n` });
    const content = "<script>alert(2)</script>";
    await shop.web("entry-create", { section: "general", title: `Escaping ${MARKUP}`, content });
    await view("Changes");
    await press("onerror");
    await see(`<b>${MARKUP}</b>`);
    assert.equal(await count("main :is(img, b, script)"), 0);

    await view("Memory");
    await see("Idempotent charges");
    await page.type("input[type=search]", "escap");
    await seeNo("Idempotent charges");
    await press("onerror");
    await see(content);
    assert.equal(await count("main :is(img, b, script)"), 0);
  });

  test("a broken config is said, until it is mended", async () => {
    write("better-mcp.json", '{"auth": ');
    await see("better-mcp.json", "[role=alert]");
    setMode("auto");
    await seeNo("better-mcp.json", "[role=alert]");
  });

  test("a hung server, a stopped one and a restarted one are each said as they are", async () => {
    const { pid } = JSON.parse(run("status", "--json"));
    process.kill(pid, "SIGSTOP");
    try {
      await see("The server has not answered for");
    } finally {
      process.kill(pid, "SIGCONT");
    }
    await seeNo("has not answered");
    run("stop");
    await see("The server is not running");
    const link = run("dashboard", "--port", new URL(shop.origin).port);
    await see("The server has restarted");
    await page.goto(link);
    await see("Approvals");
  });
});
