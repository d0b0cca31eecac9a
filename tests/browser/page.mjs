// One tab of the browser that BROWSER names, and what a person does in it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import puppeteer from "puppeteer-core";

const isFirefox = process.env.BROWSER === "firefox";
const onPath = (...names) =>
  execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join(" || ")], { encoding: "utf8" }).trim();

const timeout = 120_000;
export const browser = await puppeteer.launch(
  isFirefox
    ? { browser: "firefox", executablePath: process.env.FIREFOX ?? onPath("firefox-esr", "firefox"), timeout }
    : {
        executablePath: process.env.CHROMIUM ?? onPath("chromium"),
        args: ["--disable-gpu", "--disable-quic", ...(process.getuid() === 0 ? ["--no-sandbox"] : [])],
        timeout,
      },
);
after(() => browser.close());

export const DESKTOP = { width: 1100, height: 720 };
const PHONE = { width: 375, height: 720 };

export const page = await browser.newPage();
page.setDefaultTimeout(60_000);
await page.setViewport(DESKTOP);

/** Errors of scripts, breaches of the content policy, and requests that leave the machine. */
export const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("console", (line) => /Content.Security.Policy|Trusted/.test(line.text()) && problems.push(line.text()));
page.on("request", (sent) => /^(http:\/\/127\.0\.0\.1:|data:|blob:)/.test(sent.url()) || problems.push(sent.url()));

/** Waits until a function of the page gives something, and returns a handle to that. */
export const until = (what, condition, ...args) =>
  page.waitForFunction(condition, { polling: 50 }, ...args).catch(async (cause) => {
    throw new Error(`Waited in vain for ${what}. The page says:\n${(await text()).slice(0, 3000)}`, { cause });
  });

export const text = (selector = "body") => page.$eval(selector, (element) => element.textContent);
export const count = (selector) => page.$$eval(selector, (elements) => elements.length);

const shows = (words, selector, expected) =>
  [...document.querySelectorAll(selector)].some((element) => element.textContent.includes(words)) === expected;
export const see = (words, selector = "body") => until(`“${words}” in ${selector}`, shows, words, selector, true);
export const seeNo = (words, selector = "body") => until(`“${words}” to go`, shows, words, selector, false);

/** Waits for the button or link with this label, or else this text in it, in the first row or card that says `within`. */
export function control(label, within = "") {
  const find = (label, within) => {
    const isInRow = (control) => !within || control.closest("li, tr, article")?.textContent.includes(within);
    const controls = [...document.querySelectorAll("button, a")].filter(isInRow);
    const found =
      controls.find((control) => control.textContent === label) ??
      controls.find((control) => control.textContent.includes(label));
    found?.scrollIntoView({ block: "center" });
    return !found?.ariaDisabled && found;
  };
  return until(`the control “${label}” ${within}`, find, label, within);
}

/** Puts the pointer on a control, once that stands still. */
export async function aim(label, within) {
  for (;;) {
    const target = await control(label, within);
    const { x, y } = await target.evaluate((control) => {
      const { x, y, width, height } = control.getBoundingClientRect();
      return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
    });
    await page.mouse.move(x - 20, y);
    await page.mouse.move(x, y);
    const isHit = (control, x, y) => !control.ariaDisabled && control.contains(document.elementFromPoint(x, y));
    if (await target.evaluate(isHit, x, y)) return { x, y };
    if ((await count(".outcome")) > 0) await page.$eval(".outcome button", (dismiss) => dismiss.click());
  }
}

/** Clicks where the pointer is. The second click of a double click is number 2. */
export async function click(clickCount = 1) {
  await page.mouse.down({ clickCount });
  await page.mouse.up({ clickCount });
}

/** Clicks a control, and again if the page says that it moved at that moment. */
export async function press(label, within) {
  for (let taken = false; !taken;) {
    await aim(label, within);
    await page.evaluate(() => {
      globalThis.taken = false;
      document.addEventListener("click", ({ target }) => (globalThis.taken = Boolean(target.closest("button, a"))), {
        capture: true,
        once: true,
      });
    });
    await click();
    taken = await page.evaluate(() => globalThis.taken);
  }
}

export async function view(name) {
  await press(name);
  await see(name, "nav [aria-current]");
}

/** Checks that the page fits a phone and a desktop. With SCREENSHOTS set to a folder, it saves pictures there. */
export async function checkLayout(name) {
  for (const viewport of [PHONE, DESKTOP]) {
    await page.setViewport(viewport);
    const faults = await page.evaluate(() => {
      const lines = (button) => {
        const range = document.createRange();
        range.selectNodeContents(button);
        return range.getClientRects().length;
      };
      const broken = [...document.querySelectorAll("button:not(.opener)")].filter((button) => lines(button) > 1);
      const isTooWide = document.documentElement.scrollWidth > innerWidth;
      return [...broken.map((button) => button.textContent), ...(isTooWide ? ["too wide"] : [])];
    });
    assert.deepEqual(faults, [], `${name} at ${viewport.width}`);
    // Firefox cannot be told to change its colours.
    for (const value of !process.env.SCREENSHOTS ? [] : isFirefox ? ["firefox"] : ["dark", "light"]) {
      if (!isFirefox) await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
      await page.screenshot({
        path: `${process.env.SCREENSHOTS}/${name}-${viewport.width}-${value}.png`,
        fullPage: true,
      });
    }
  }
}
