import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { browser, checkLayout, count, page, press, see, seeNo, view } from "./page.mjs";
import { openShop, run } from "./shop.mjs";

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
    await checkLayout("Changes");

    await view("Memory");
    await see("Idempotent charges");
    await page.type("input[type=search]", "escap");
    await seeNo("Idempotent charges");
    await press("onerror");
    await see(content);
    assert.equal(await count("main :is(img, b, script)"), 0);
  });
});
