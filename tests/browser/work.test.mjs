import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { checkLayout, count, page, press, see, seeNo, text } from "./page.mjs";
import { openShop, RETRY, sh, write } from "./shop.mjs";

const CART = "packages/web/src/cart.js";
const CHARGE = "packages/billing/src/charge.js";
const edit = (path, oldText, newText) => ({ path, edits: [{ oldText, newText }] });

describe("work", () => {
  const shop = openShop();
  const rowOf = (name) =>
    page.$$eval(
      ".row",
      (rows, name) => rows.find((row) => row.querySelector("strong")?.textContent === name).textContent,
      name,
    );

  test("it comes first, with each agent's branch, task, leases and own lines, and those of outside", async () => {
    await shop.billing("fs_edit", edit("src/charge.js", "attempts = 1", "attempts = 3"));
    write(CART, `${readFileSync(CART, "utf8")}export const coupon = null;\n`);
    await see("Work", "nav [aria-current]");
    await see("Retry failed charges");
    await press("claude-code");
    await see("attempts = 3", ".added");
    assert.match(
      await rowOf("claude-code"),
      /on main.*1 file changed.*Retry failed charges.*Making charges idempotent/s,
    );
    await press("cursor");
    await see("locale.currency", ".added");
    assert.doesNotMatch(await text(".added"), /coupon/);
    await press("outside");
    await see("coupon", ".added");
    await seeNo("Take back");
  });

  test("a worktree's agent shows with its branch, and so does its conflict", async () => {
    const { path } = await shop.api("git_worktree", { branch: "refunds" });
    await shop.api("fs_edit", { ...edit(`${path}/${CHARGE}`, "attempts = 1", "attempts = 5"), project: "billing" });
    await shop.api("workspace_lease", { paths: ["refund.js"] });
    await see("change the same lines of", "[aria-label='Conflicts between worktrees']");
    assert.match(await text("[aria-label='Conflicts between worktrees']"), /main.*refunds \(gemini-cli\).*charge\.js/s);
    await see("now in another worktree");
    await press("on refunds");
    await see("attempts = 5", ".added");
    await press("Break", "refund.js");
    await see("Broke the lease of gemini-cli");
    assert.deepEqual((await shop.api("workspace_changes")).leases, []);
  });

  test("a loss shows above, and Restore brings it back", async () => {
    sh(`git checkout -q ${CHARGE}`);
    await see("Lines of claude-code", "[aria-label='Lost lines']");
    await press("Restore");
    await see("Restored the lines");
    assert.match(readFileSync(CHARGE, "utf8"), /attempts = 3/);
    await seeNo("Lost lines");
  });

  test("a person messages an agent", async () => {
    sh(`git checkout -q ${CART}`);
    await press("1 file changed", "claude-code");
    await see("Lines of cursor");
    await see("attempts = 3", ".added");
    await seeNo("Restored");
    await checkLayout("Work");
    await press("Restore");
    await page.type("[aria-label='Message to claude-code']", "Use five attempts");
    await press("Send");
    await see("Sent.");
    await shop.billing("git_status");
    assert.match(shop.billing.notices, /from a person[^>]*> Use five attempts/);
  });

  test("an agent's work is taken back only as it was shown", async () => {
    await press("Take back all…");
    await see("any edits of yours inside them");
    await shop.billing("fs_write", { path: "src/unseen.js", content: "export {};\n" });
    await see("in 2 files,");
    await press("Take back");
    await see("has changed since it was shown");
    await see("unseen.js", ".files");
    sh(`git add ${CHARGE}`);
    await press("Take back all…");
    await see("any edits of yours inside them");
    await press("Take back");
    await see("Took back the work of claude-code");
    await see(`Changes to ${CHARGE} are still staged`);
    assert.equal(readFileSync(CHARGE, "utf8"), RETRY);
    assert.ok(!existsSync("packages/billing/src/unseen.js"));
    assert.match(readFileSync(CART, "utf8"), /locale\.currency/);
  });

  test("a loss that was meant is dismissed for good", async () => {
    sh(`git checkout -q ${CART}`);
    await press("Dismiss", "Lines of cursor");
    await seeNo("Lost lines");
    await page.reload();
    await see("claude-code");
    assert.doesNotMatch(await text(), /Lost lines/);
  });

  test("many files come a page at a time", async () => {
    for (let file = 10; file < 70; file++) write(`generated/${file}.txt`, `${file}\n`);
    await see("60 files changed");
    await press("outside");
    await see("Page 1 of 3");
    assert.equal(await count(".files li"), 25);
    await press("Next");
    await see("generated/35.txt");
  });
});
