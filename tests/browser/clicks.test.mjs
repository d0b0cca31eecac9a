import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { aim, click, control, page, press, see, until, view } from "./page.mjs";
import { openShop, setMode } from "./shop.mjs";

/** Waits until the page has put a button with this label, in a row that says `within`, under the resting pointer. */
const slidUnder = (pointer, label, within) =>
  until(
    `“${label}” of ${within} to slide under the pointer`,
    ({ x, y }, label, within) => {
      const found = document.elementFromPoint(x, y);
      return found.textContent === label && found.closest("li, article").textContent.includes(within);
    },
    pointer,
    label,
    within,
  );

/** A double click whose second half comes as late as can be: when the next row has taken the place of the first. */
async function doubleClick(label, first, second) {
  const pointer = await aim(label, first);
  await click();
  await slidUnder(pointer, label, second);
  await click(2);
}

describe("a click", () => {
  const shop = openShop();
  const writing = (name) => shop.web("fs_write", { path: `${name}.js`, content: "x\n" });
  const exist = (...names) => names.map((name) => existsSync(`packages/web/${name}.js`));

  test("doubled on Break ends one lease", async () => {
    await shop.billing("workspace_lease", { paths: ["one/**"], ttl: 2000 });
    await shop.billing("workspace_lease", { paths: ["two/**"], ttl: 1500 });
    await see("two/**");
    await doubleClick("Break", "one/**", "two/**");
    await view("Changes");
    const held = (await shop.billing("workspace_changes")).leases.flatMap((lease) => lease.paths);
    assert.deepEqual([held.includes("one/**"), held.includes("two/**")], [false, true]);
  });

  test("doubled on Undo takes back one change, and does not make it again", async () => {
    await writing("older");
    await writing("newer");
    await see("newer.js");
    const pointer = await aim("Undo", "newer.js");
    await click();
    await slidUnder(pointer, "Undo", "undo");
    await click(2);
    await view("Work");
    assert.deepEqual(exist("older", "newer"), [true, false]);
  });

  test("on a row that has come under the pointer does nothing and says so, and the next one counts", async () => {
    await view("Changes");
    await writing("aimed");
    const pointer = await aim("Undo", "aimed.js");
    await writing("arrived");
    await slidUnder(pointer, "Undo", "arrived.js");
    await until("the page to settle", () => !document.querySelector("[aria-disabled]"));
    await page.mouse.move(pointer.x + 1, pointer.y);
    await click();
    await see("your click did nothing", "[role=status]");
    assert.deepEqual(exist("aimed", "arrived"), [true, true]);
    await press("Undo", "aimed.js");
    await see("Took back");
    assert.deepEqual(exist("aimed", "arrived"), [false, true]);
  });

  test("doubled on Stop ends one job", async () => {
    await shop.api("shell_bg_start", { command: "dev" });
    await view("Jobs");
    await control("Stop", "cursor");
    await aim("Stop", "gemini-cli");
    await click();
    await see("Stopped", "[role=status]");
    await click(2);
    await view("Work");
    const isRunning = async (agent) => (await agent("shell_bg_list")).some((job) => job.running);
    assert.deepEqual([await isRunning(shop.api), await isRunning(shop.web)], [false, true]);
  });

  for (const answer of ["Approve", "Reject"]) {
    test(`doubled on ${answer} answers one call`, async () => {
      setMode("interactive");
      const first = writing(`${answer}1`);
      await see(`${answer}1`);
      const second = writing(`${answer}2`);
      await see(`${answer}2`);
      await doubleClick(answer, `${answer}1`, `${answer}2`);
      await first;
      await press(answer === "Approve" ? "Reject" : "Approve", `${answer}2`);
      await second;
      assert.deepEqual(exist(`${answer}1`, `${answer}2`), [answer === "Approve", answer === "Reject"]);
    });
  }

  test("on a card that has just arrived does nothing, wherever the pointer was", async () => {
    setMode("interactive");
    await page.evaluate(() => {
      new MutationObserver((_, observer) => {
        const approve = document.querySelector(".approval .primary");
        if (!approve) return;
        observer.disconnect();
        approve.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 }));
      }).observe(document.body, { childList: true, subtree: true });
    });
    const waiting = shop.web("fs_edit", { path: "src/cart.js", edits: [{ oldText: "[]", newText: "null" }] });
    await see("your click did nothing", "[role=status]");
    await press("Reject");
    assert.match((await waiting).reason, /rejected/);
    assert.match(readFileSync("packages/web/src/cart.js", "utf8"), /\[\]/);
  });
});
