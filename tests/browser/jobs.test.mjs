import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { checkLayout, count, page, press, see, seeNo, text, until, view } from "./page.mjs";
import { openShop, sh, write } from "./shop.mjs";

const OUTPUT = "pre[aria-label=Output]";
/** Prints a numbered line several times a second. */
const TICKING = 'seq -f "line %g" 200; n=0; while n=$((n + 1)); do echo "tick $n"; sleep 0.1; done';

const rowSays = (command, words) =>
  until(
    `${command} to be ${words}`,
    (command, words) =>
      [...document.querySelectorAll(".opener")].some(
        (row) => row.textContent.includes(command) && row.querySelector(".badge").textContent === words,
      ),
    command,
    words,
  );

describe("jobs", () => {
  const shop = openShop();

  before(async () => {
    const commands = { huge: { run: "true", env: { HUGE: "x".repeat(1 << 20) } } };
    write("better-mcp.json", { tools: { fs: {}, git: {}, shell: { allowRaw: true, commands } } });
    await view("Jobs");
  });

  test("each job says how it stands, and one that did not start says why", async () => {
    await see("GET /checkout");
    await shop.api("shell_raw", { command: "sleep 900", timeout: 1 });
    await assert.rejects(shop.api("shell_run", { command: "huge" }), /Cannot start/);
    for (const [command, status] of [
      ["test", "passed"],
      ["lint", "exit 1"],
      ["dev", "running"],
      ["sleep 900", "timed out"],
      ["huge", "did not start"],
    ]) {
      await rowSays(command, status);
    }
    await checkLayout("Jobs");
    await press("huge");
    await see("Argument list too long");
    await press("Stop", "dev");
    await rowSays("dev", "stopped");
  });

  test("what a command has left running in a worktree can be stopped", async () => {
    sh("git commit -qm 'Allow any command' better-mcp.json");
    await shop.api("git_worktree", { branch: "refunds" });
    const { stdout: pid } = await shop.api("shell_raw", { command: "sleep 901 & echo $!" });
    await rowSays("sleep 901", "still running");
    await see("refunds", ".opener");
    await press("Stop", "sleep 901");
    await rowSays("sleep 901", "stopped");
    assert.match(sh(`ps -o stat= -p ${pid} || true`), /^(Z.*)?\s*$/);
  });

  const ways = {
    "scrolled up": (box) => {
      box.scrollTop -= 300;
    },
    selected: (box) => {
      const line = box.lastChild.firstChild;
      getSelection().setBaseAndExtent(line, line.length - 20, line, line.length - 2);
    },
  };
  for (const [way, read] of Object.entries(ways)) {
    test(`output that is ${way} stands still, also when other jobs start`, async () => {
      const name = way.replace(" ", "-");
      const { jobId } = await shop.web("shell_bg_start", { command: `: ${name}; ${TICKING}` });
      await press(`: ${name}`);
      await see(`: ${name}`, "[aria-expanded=true]");
      await see("tick 2", OUTPUT);
      await page.$eval(OUTPUT, read);
      const look = () =>
        page.$eval(OUTPUT, (box) => [box.textContent, box.scrollTop, box.offsetTop, String(getSelection())]);
      const seen = await look();
      await shop.web("shell_bg_start", { command: `: after ${name}; sleep 900` });
      await see(`after ${name}`);
      await see("Paused while you read");
      assert.deepEqual(await look(), seen);

      await shop.web("shell_bg_stop", { jobId });
      const { stdout } = await shop.web("shell_bg_log", { jobId, tail: 1 });
      await press("Show the latest");
      await see(stdout, OUTPUT);
      await seeNo("Paused while you read");
      assert.ok(await page.$eval(OUTPUT, (box) => box.scrollHeight - box.scrollTop - box.clientHeight < 2));
    });
  }

  test("the middle of long output opens in its place", async () => {
    await shop.web("shell_raw", { command: "seq 20000" });
    await press("seq 20000");
    await see("left out", OUTPUT);
    await checkLayout("Jobs-long");
    await press("Open the middle");
    await see("\n10000\n", OUTPUT);
    assert.equal(await count(".gap"), 0);
    assert.equal(await text(OUTPUT), sh("seq 20000"));
  });
});
