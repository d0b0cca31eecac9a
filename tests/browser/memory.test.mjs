import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { checkLayout, count, page, press, see, seeNo, text, until, view } from "./page.mjs";
import { openShop } from "./shop.mjs";

const SEARCH = "input[type=search]";
const PENDING = "[aria-label=Pending]";

async function search(words) {
  await page.$eval(SEARCH, (input) => input.select());
  await page.type(SEARCH, words);
}

describe("the memory view", () => {
  const shop = openShop();

  test("the board goes on past its first cards, below the search box", async () => {
    for (let number = 1; number <= 24; number++) {
      await shop.api("task-create", { title: `Chore ${number}.`, priority: "low" });
    }
    await view("Memory");
    await see("1–20", PENDING);
    const top = (selector) => page.$eval(selector, (element) => element.getBoundingClientRect().top);
    assert.ok((await top(SEARCH)) < (await top(".board")));
    await checkLayout("Memory");
    await press("Next");
    await see("Chore 24.", PENDING);
    assert.equal(await count(`${PENDING} li`), 6);
  });

  test("a card opens, leads to what it waits for, and back to its page", async () => {
    const { tasks } = await shop.api("task-list");
    const blocker = tasks.find((task) => task.title === "Retry failed charges");
    const description = "Follow https://example.com/release?step=1.";
    const task = { title: "Release", description, priority: "low", blocked_by: [blocker.id] };
    const { id } = await shop.api("task-create", task);
    await shop.web("task-update", { id, note: "The changelog is ready" });
    await see("waits", PENDING);
    await press("Release");
    await see("The changelog is ready", ".record");
    assert.match(await text(".record"), /Created .*20\d\d.* by gemini-cli.*changed .* by cursor/s);
    assert.equal(await page.$eval(".prose a", (link) => link.href), "https://example.com/release?step=1");
    await checkLayout("Memory-task");

    await press("Retry failed charges");
    await see("claude-code, claim ends in", ".record");
    await page.evaluate(() => history.back());
    await see("Waits for");
    await press("Back to the list");
    await until("the card to have the focus", () => document.activeElement.matches(".card"));
    assert.match(await text(":focus"), /Release/);
  });

  test("an entry is found by a decision's rationale, and its links can be followed", async () => {
    await search("gateway");
    await seeNo("Reliable payments");
    await see("claude-code", ".heading");
    await press("Idempotent charges");
    await see("Keep keys for 24 hours");
    await checkLayout("Memory-entry");
    await press("Reliable payments");
    await see("Implemented by Idempotent charges");
  });

  test("a search shows entries with some of its words, also from an open entry", async () => {
    await search("refunds platypus");
    await see("No entry has all of those words");
    await see("Reliable payments", ".heading");
    assert.equal(await page.$eval(SEARCH, (input) => input.value), "refunds platypus");
    await checkLayout("Memory-search");
  });

  test("a link to what is gone says so, and leaves a way back", async () => {
    await page.evaluate(() => location.assign("#memory/task/00000000"));
    await see("not found");
    await press("Back to the list");
    await see("Reliable payments");
  });
});
