import assert from "node:assert/strict";
import { dirname } from "node:path";
import { before, describe, test } from "node:test";
import { checkLayout, page, see, text } from "./page.mjs";
import { BINARY, openShop, run, sh } from "./shop.mjs";

const FORM = "details[open] form";

/** Opens one operation's form, and closes the others. */
const open = (summary) =>
  page.$$eval(
    "main > details",
    (all, summary) => {
      for (const details of all) details.open = details.querySelector("summary span").textContent === summary;
    },
    summary,
  );

const fill = (name, value) =>
  page.$eval(
    `${FORM} [name=${name}]`,
    (input, value) => {
      input.value = value;
      input.dispatchEvent(new Event("input", { bubbles: true }));
    },
    value,
  );

const runCurlLine = async () =>
  JSON.parse(
    sh(`PATH='${dirname(BINARY)}':$PATH; exec 2>/dev/null; ${await text(`${FORM} [aria-label="curl line"]`)}`),
  );

describe("the API's page", () => {
  const shop = openShop();
  let project;

  before(async () => {
    project = (await shop.api("project-get")).project.id;
    await page.goto(`${shop.origin}/api-docs`);
    await see("Authorization: Bearer", "header");
    await page.type("#token", run("token"));
    await see("Delete an entry");
  });

  test("an id stays a value, in the form and in its curl line", async () => {
    const whole = await shop.api("project-get");
    await open("Delete an entry");
    await see("The id of an entry", FORM);
    await fill("pid", project);
    for (const id of ["..", " .. ", ".", "", " "]) {
      await fill("eid", id);
      await page.click(`${FORM} button`);
      assert.equal(await text(":focus:invalid + small"), await text(`${FORM} [name=eid] + small`), id);
      assert.equal((await runCurlLine()).message, "Entry not found");
    }
    for (const id of ["%2e%2e", "../", "x/../..", "..\\", "?", "#", "$&", "'"]) {
      await fill("eid", id);
      await page.click(`${FORM} button`);
      await see("Entry not found", `${FORM} [role=status]`);
      assert.equal((await runCurlLine()).message, "Entry not found", id);
    }
    assert.deepEqual(await shop.api("project-get"), whole);

    await fill("eid", whole.entries[0].id);
    await page.click(`${FORM} button`);
    await see("Entry deleted", FORM);
  });

  test("the curl line sends the text of the form, and does not show the token", async () => {
    const title = 'It\'s $(echo x) `echo y` \\ "quoted" !';
    await page.type("#agent", "o'neil");
    await open("Create a task");
    await fill("pid", project);
    await fill("body", JSON.stringify({ title }, null, 2));
    const { id } = await runCurlLine();
    const { entries } = await shop.api("audit-get", { entity_id: id });
    assert.deepEqual([JSON.parse(entries[0].changes).title, entries[0].agent], [title, "o'neil"]);
    assert.ok(!(await text()).includes(run("token")));
    await checkLayout("API");
  });
});
