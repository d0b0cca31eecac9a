import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { checkLayout, count, page, press, see, seeNo, text, view } from "./page.mjs";
import { openShop } from "./shop.mjs";

describe("changes", () => {
  const shop = openShop();

  test("a rename is one line, by a tool or not", async () => {
    await shop.billing("fs_move", { from: "src/charge.js", to: "src/pay.js" });
    await view("Changes");
    await press("pay.js");
    await see("rename", "[aria-label=Diff]");
    assert.equal((await text("[aria-label=Diff]")).trim(), "rename src/charge.js → src/pay.js");
    await press("cart.js");
    await see("locale.currency", ".added");
    await checkLayout("Changes");
  });

  test("the oldest can be reached, also by agent", async () => {
    for (let file = 0; file < 205; file++) await shop.api("fs_write", { path: `bulk/${file}.txt`, content: "x\n" });
    await see("bulk/204.txt");
    for (const first of [154, 104, 54, 4]) {
      await press("Older");
      await see(`bulk/${first}.txt`, ".rows li:first-child");
    }
    await see("012_refunds.sql");
    await seeNo("Older");
    await page.select("select", "cursor");
    await seeNo("bulk/");
    assert.equal(await count(".opener"), 1);
  });

  test("a refused undo says why, on the screen and in a person's words", async () => {
    await shop.web("fs_edit", {
      path: "src/cart.js",
      edits: [{ oldText: "locale.currency", newText: "user.currency" }],
    });
    await shop.api("workspace_lease", { paths: ["bulk/**"] });
    await page.select("select", "");
    await press("Undo", "bulk/160.txt");
    await see("under the lease of agent `gemini-cli`", ".outcome");
    const isOnScreen = (note) =>
      note.getBoundingClientRect().top > 0 && note.getBoundingClientRect().bottom < innerHeight;
    assert.ok(await page.$eval(".outcome", isOnScreen));
    assert.doesNotMatch(await text(".outcome"), /workspace_|fs_/);

    await page.select("select", "cursor");
    await seeNo("bulk/160", "main");
    await page.$eval("section .rows li:last-child .opener + button", (undo) => undo.click());
    await see("has a later change that overlaps it", ".outcome");
    assert.doesNotMatch(await text(".outcome"), /workspace_|fs_/);
    assert.match(readFileSync("packages/web/src/cart.js", "utf8"), /user\.currency/);
  });
});
