// Runs in an empty folder. With SCREENSHOTS set to a folder, it also saves a picture of every view there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { BINARY, populate, RETRY, setMode } from "./workspace.mjs";

const MARKUP = "<img src=x onerror=alert(1)>";
const CHARGE = "packages/billing/src/charge.js";

const run = (...args) => execFileSync(BINARY, args, { encoding: "utf8" }).trim();
const { billing, web, api } = await populate();
const link = run("dashboard", "--port", "0");
const { origin } = new URL(link);
const browser = await chromium.launch({
  executablePath:
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});
const page = await browser.newPage({ viewport: { width: 1100, height: 720 } });
const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on(
  "console",
  (message) => /Content Security Policy|Trusted/.test(message.text()) && problems.push(message.text()),
);
page.on("request", (request) => request.url().startsWith(origin) || problems.push(request.url()));
await page.goto(link);

const see = (text) => page.getByText(text).first().waitFor();
const view = (name) => page.getByRole("link", { name }).click();
const press = (name, within = page) =>
  within
    .getByRole("button", { name, exact: typeof name === "string" })
    .first()
    .click();
const retryEdit = { path: "src/charge.js", edits: [{ oldText: "attempts = 1", newText: "attempts = 3" }] };

after(() => Promise.all([browser.close(), billing.close(), web.close(), api.close()]));

test("the link signs in once and leaves the address bar", async () => {
  await see("Making charges idempotent");
  assert.equal(page.url(), `${origin}/`);
  const second = await browser.newPage();
  await second.goto(link);
  await second.getByText("You are not signed in").waitFor();
  await second.close();
});

test("neither an agent's token nor its command passes for the person", async () => {
  const headers = { Authorization: `Bearer ${run("token")}`, "Content-Type": "application/json" };
  assert.equal(
    (await fetch(`${origin}/dashboard/call/approvals_list`, { method: "POST", headers, body: "{}" })).status,
    401,
  );
  if (process.platform === "linux") assert.match((await api("shell_run", { command: "ask" })).stderr, /Only a person/);
});

test("every view fits a desktop and a phone, in light and dark", async () => {
  setMode("interactive");
  const waiting = billing("fs_edit", retryEdit);
  await see("attempts = 3");
  const views = { Agents: [], Jobs: [/dev/], Changes: [/cart\.js/], Memory: [/Idempotent charges/], Server: [] };
  const landmarks = {
    Agents: "gemini-cli",
    Jobs: "GET /checkout",
    Changes: "locale.currency",
    Memory: "“Reliable payments”",
    Server: "Shared actors",
  };
  for (const [name, rows] of Object.entries(views)) {
    await view(name);
    for (const row of rows) {
      const opener = page.getByRole("button", { name: row });
      if ((await opener.getAttribute("aria-expanded")) === "false") await opener.click();
    }
    await see(landmarks[name]);
    for (const [width, colorScheme] of [
      [375, "dark"],
      [1100, "light"],
    ]) {
      await page.setViewportSize({ width, height: 720 });
      await page.emulateMedia({ colorScheme });
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} at ${width}`);
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}.png`, fullPage: true });
    }
  }
  await press("Reject");
  assert.match((await waiting).reason, /rejected/);
  await see("Nothing waits for you");
  assert.equal(readFileSync(CHARGE, "utf8"), RETRY);
});

test("a write is approved by keyboard, and the title counts it meanwhile", async () => {
  const waiting = billing("fs_edit", retryEdit);
  await page.locator(".added", { hasText: "attempts = 3" }).waitFor();
  assert.equal(await page.title(), "(1) better-mcp");
  assert.equal(readFileSync(CHARGE, "utf8"), RETRY);
  await page.getByLabel("Preview").focus();
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await waiting;
  assert.match(readFileSync(CHARGE, "utf8"), /attempts = 3/);
  await see("Nothing waits for you");
  assert.equal(await page.title(), "better-mcp");
});

test("a rejected write leaves no file", async () => {
  const waiting = web("fs_write", { path: "unwanted.js", content: "x" });
  await press("Reject");
  assert.match((await waiting).reason, /rejected/);
  assert.ok(!existsSync("packages/web/unwanted.js"));
});

test("a job is stopped, a change undone and a lease broken", async () => {
  await view("Jobs");
  await press("Stop");
  await see("Stopped");
  assert.ok((await web("shell_bg_list")).every((job) => !job.running));

  await view("Changes");
  await press("Undo", page.getByRole("listitem").filter({ hasText: "cart.js" }));
  await see("Took back");
  assert.match(readFileSync("packages/web/src/cart.js", "utf8"), /'USD'/);

  await view("Agents");
  await press("Break", page.getByRole("row").filter({ hasText: "refunds" }));
  await see("Broke the lease of gemini-cli");
  assert.deepEqual(
    (await web("workspace_changes")).leases.map((lease) => lease.agent),
    ["claude-code"],
  );
});

test("markup in a file name, a diff and an entry stays text", async () => {
  setMode("auto");
  await web("fs_write", { path: `${MARKUP}.txt`, content: `<b>${MARKUP}</b>\n` });
  await web("entry-create", { section: "general", title: `Escaping ${MARKUP}`, content: "<script>alert(2)</script>" });
  await view("Changes");
  await press(/onerror/);
  await see(`<b>${MARKUP}</b>`);
  assert.equal(await page.locator("main :is(img, b, script)").count(), 0);

  await view("Memory");
  await page.getByLabel("Search entries").pressSequentially("escap");
  await page.getByText("Idempotent charges").waitFor({ state: "detached" });
  await press(/onerror/);
  await see("<script>alert(2)</script>");
  assert.equal(await page.locator("main :is(img, b, script)").count(), 0);
});

test("a worktree's agent, lease and change show beside the main checkout's", async () => {
  execFileSync("sh", ["-c", "git add -A && git commit -qm Start"]);
  const { path } = await api("git_worktree", { branch: "refunds" });
  await api("fs_write", { path: "refund.js", content: "x\n" });
  await api("workspace_lease", { paths: ["refund.js"] });
  await view("Agents");
  await page.getByRole("row").filter({ hasText: "workspace_lease" }).getByTitle(path).waitFor();
  await see("Making charges idempotent");
  await press("Break", page.getByRole("row").filter({ hasText: "refund.js" }));
  await see("Broke the lease of gemini-cli");
  assert.deepEqual((await api("workspace_changes")).leases, []);

  await view("Changes");
  await press("Undo", page.getByRole("listitem").filter({ hasText: "refund.js" }));
  await see("Took back");
  assert.ok(!existsSync(`${path}/packages/api/refund.js`));
});

test("the page says when the server is gone, and nothing went wrong in it", async () => {
  run("stop");
  await see("The server is not answering");
  assert.deepEqual(problems, []);
});
