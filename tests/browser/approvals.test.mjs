import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { checkLayout, page, press, see, seeNo, text } from "./page.mjs";
import { openShop, RETRY, setMode, write } from "./shop.mjs";

const CHARGE = "packages/billing/src/charge.js";

describe("approvals", () => {
  const shop = openShop();
  const retryEdit = { path: "src/charge.js", edits: [{ oldText: "attempts = 1", newText: "attempts = 3" }] };

  test("a write is approved by keyboard, and the title counts it meanwhile", async () => {
    setMode("interactive");
    const waiting = shop.billing("fs_edit", retryEdit);
    await see("attempts = 3", ".approval .added");
    assert.equal(await page.title(), "(1) better-mcp");
    assert.equal(readFileSync(CHARGE, "utf8"), RETRY);
    await page.focus("[aria-label=Preview]");
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await waiting;
    assert.match(readFileSync(CHARGE, "utf8"), /attempts = 3/);
    await see("carried out");
    assert.equal(await page.title(), "better-mcp");
  });

  test("one that turns out void, or whose command fails, says so", async () => {
    const writing = assert.rejects(shop.web("fs_write", { path: "late.js", content: "mine\n" }));
    await see("late.js", ".approval");
    write("packages/web/late.js", "someone else's\n");
    await press("Approve");
    await writing;
    await see("late.js", ".answered li:has(.bad)");

    const appending = shop.billing("fs_edit", { path: "src/charge.js", edits: [{ oldText: "= 3", newText: "= 4" }] });
    const refused = assert.rejects(appending, /void/);
    await see("attempts = 4", ".approval");
    write(CHARGE, `// Saved meanwhile.\n${readFileSync(CHARGE, "utf8")}`);
    await press("Approve");
    await refused;
    await see("had changed since the preview");

    const deploying = shop.web("shell_run", { command: "deploy" });
    await press("Approve", "exit 1");
    assert.equal((await deploying).exitCode, 1);
    await see("The command exited with 1.");
    await press("Dismiss", "exited with 1");
    await seeNo("exited with 1");
  });

  test("one that waits for its agent says so, and can be withdrawn", async () => {
    setMode("confirm");
    const { confirmationId } = await shop.web("fs_write", { path: "unwanted.js", content: "x" });
    await press("Approve");
    await see("waits for its agent");
    await shop.web("fs_edit", { path: "src/cart.js", edits: [{ oldText: "[]", newText: "new Set()" }] });
    await see("new Set()");
    await checkLayout("Approvals");
    await press("Reject");
    await press("Withdraw");
    await see("withdrawn");
    await assert.rejects(shop.web("auth_confirm", { confirmationId }), /rejected/);
    assert.ok(!existsSync("packages/web/unwanted.js"));
  });

  test("a large write and its commit show whole, with every path", async () => {
    const content = Array.from({ length: 12_000 }, (_, row) => `export const row${row} = ${row};\n`).join("");
    const { confirmationId } = await shop.web("fs_write", { path: "large.js", content });
    await see("+export const row11999 ", ".approval .added");
    await shop.web("auth_confirm", { confirmationId });
    await seeNo("row11999");

    write("packages/web/zebra.js", "last\n");
    await shop.web("git_commit", { message: "Add rows", paths: ["large.js", "zebra.js"] });
    await see("+last", ".approval .added");
    assert.match(await text(".approval pre"), /web\/large\.js[\s\S]*row0 [\s\S]*row11999 [\s\S]*web\/zebra\.js/);
    await press("Reject");
  });

  test("a removed comment is red, a rename is a line, and no character reorders a heading", async () => {
    write("packages/api/query.sql", "-- only the paid ones\nSELECT 1;\n");
    await shop.api("fs_edit", {
      path: "query.sql",
      edits: [{ oldText: "-- only the paid ones\n", newText: "++ x\n" }],
    });
    await see("--- only the paid ones", ".approval .removed");
    await see("+++ x", ".approval .added");
    await press("Reject", "query.sql");

    await shop.billing("fs_move", { from: "src/charge.js", to: "src/\u202esj.exe" });
    await see("src/\\u{202e}sj.exe", ".approval h3");
    assert.doesNotMatch(await text(), /\u202e|attempts/);
  });
});
