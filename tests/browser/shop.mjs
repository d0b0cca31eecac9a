// A small monorepo in which three agents have been at work, with its dashboard open.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, before } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { page, problems, see } from "./page.mjs";

export const BINARY = process.env.BETTER_MCP_BINARY;
export const RETRY = `export async function charge(order) {
  const attempts = 1;
  return retry(() => gateway.charge(order.total), { attempts });
}
`;

export const run = (...args) => execFileSync(BINARY, args, { encoding: "utf8" }).trim();
export const sh = (line) => execFileSync("sh", ["-c", line], { encoding: "utf8" });

export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}

const clients = [];

/** An agent's calls, as a function that keeps the `notices` of the last. It stays connected until its suite ends. */
export async function connect(name, cwd = ".") {
  const client = new Client({ name, version: "1" });
  clients.push(client);
  await client.connect(
    new StdioClientTransport({ command: BINARY, args: ["run", "--workspace"], cwd, env: process.env }),
  );
  const agent = async (tool, args = {}) => {
    const result = await client.callTool({ name: tool, arguments: args });
    if (result.isError) throw new Error(result.content[0].text);
    agent.notices = result.content
      .slice(1)
      .map((block) => block.text)
      .join("\n");
    return JSON.parse(result.content[0].text);
  };
  return agent;
}

function writeConfig(mode) {
  const commands = {
    test: "echo 'payments/charge.test.js: 14 passed'",
    lint: "echo 'src/cart.js:12: unused variable total' >&2; exit 1",
    dev: 'n=0; while n=$((n + 1)); do echo "GET /checkout 200 ($n)"; sleep 0.3; done',
    deploy: { run: "exit 1", confirm: true },
    ask: `${BINARY} dashboard`,
  };
  write("better-mcp.json", { tools: { fs: {}, shell: { commands } }, auth: { mode } });
}

/** Puts an approval mode in force on the running server. */
export function setMode(mode) {
  writeConfig(mode);
  execFileSync(BINARY, ["call", "--workspace", "project_info"], { env: { ...process.env, BETTER_MCP_AGENT: "codex" } });
}

async function populate() {
  write("package.json", { name: "shop", workspaces: ["packages/*"] });
  for (const name of ["api", "web", "billing"]) write(`packages/${name}/package.json`, { name });
  write("packages/billing/src/charge.js", RETRY);
  write("packages/web/src/cart.js", "export const currency = 'USD';\nexport const items = [];\n");
  writeConfig("auto");
  sh("git init -q -b main && git config user.name Test && git config user.email test@example.com");
  sh("git add -A && git commit -qm Start");
  const billing = await connect("claude-code", "packages/billing");
  const web = await connect("cursor", "packages/web");
  const api = await connect("gemini-cli", "packages/api");

  await billing("workspace_lease", { paths: ["src/**"], reason: "Making charges idempotent" });
  await api("workspace_lease", { paths: ["migrations/**"], reason: "Adding the refunds table" });
  await api("fs_write", {
    path: "migrations/012_refunds.sql",
    content: "CREATE TABLE refunds (id uuid PRIMARY KEY);\n",
  });
  await web("fs_edit", { path: "src/cart.js", edits: [{ oldText: "'USD'", newText: "locale.currency" }] });
  await billing("shell_run", { command: "test" });
  await web("shell_run", { command: "lint" });
  await web("shell_bg_start", { command: "dev" });

  const content = "Every charge carries a key made from its order, so that a retry cannot bill twice.";
  const plan = await billing("entry-create", {
    section: "plan",
    title: "Reliable payments",
    content: "Retries, then refunds.",
  });
  const design = await billing("entry-create", { section: "design", title: "Idempotent charges", content });
  await billing("entry-add-decision", {
    entry_id: design.id,
    decision: "Keep keys for 24 hours",
    rationale: "The gateway does",
  });
  await billing("entry-add-relationship", {
    source_entry_id: design.id,
    target_entry_id: plan.id,
    relationship_type: "implements",
  });
  const tasks = {
    "Retry failed charges": "critical",
    "Add the refunds table": "high",
    "Show prices in local currency": "medium",
    "Document webhooks": "low",
  };
  for (const [title, priority] of Object.entries(tasks)) await api("task-create", { title, priority });
  await billing("task-claim");
  await api("task-update", { id: (await api("task-claim")).task.id, status: "completed" });

  for (let round = 0; round < 20; round++) {
    await Promise.all([billing("fs_read", { path: "src/charge.js" }), web("fs_search", { pattern: "cart" })]);
  }
  await assert.rejects(api("fs_read", { path: "missing.js" }), /Path not found/);
  await api("git_status");
  return { billing, web, api };
}

/**
 * Gives the suite around it a shop and a server of its own, as the working directory, and signs in.
 * By its first test, the result has the agents `billing`, `web` and `api`, the `link` and its `origin`.
 */
export function openShop() {
  const shop = {};
  let folder;
  before(async () => {
    folder = realpathSync(mkdtempSync(join(tmpdir(), "dashboard-")));
    mkdirSync(`${folder}/shop`);
    process.chdir(`${folder}/shop`);
    Object.assign(shop, await populate(), { link: run("dashboard", "--port", "0") });
    shop.origin = new URL(shop.link).origin;
    await page.goto(shop.link);
    await see("Approvals");
  });
  after(async () => {
    await page.goto("about:blank");
    await Promise.all(clients.splice(0).map((client) => client.close()));
    run("stop");
    process.chdir(tmpdir());
    rmSync(folder, { recursive: true });
    assert.deepEqual(problems.splice(0), []);
  });
  return shop;
}
