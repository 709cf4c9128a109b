// Starts a browser for the tests, and holds the checks that every page must pass.

import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import axe from "axe-core";
import { chromium } from "playwright-core";

const PATIENCE_MILLIS = Number(process.env.PATIENCE ?? 30_000);

export const DESKTOP = { width: 1280, height: 900 };
export const PHONE = { width: 360, height: 740 };

export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/** Opens a tab. The test fails if a script throws, breaks the CSP, or asks another host. */
export async function open(test, url, options = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, ...options });
  context.setDefaultTimeout(PATIENCE_MILLIS);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`A dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (message) => {
    // The browser also reports each refused request, and some tests cause those.
    const expected = message.text().startsWith("Failed to load resource");
    if (message.type() === "error" && !expected) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Saves a screenshot, and checks that the page fits its width and is accessible. */
export async function inspect(page, name) {
  await page.screenshot({
    path: `millrace-monitor/target/screenshots/${name}.png`,
    fullPage: (await page.locator("dialog").count()) === 0,
  });
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  assert.equal(overflow, 0, `${name} scrolls sideways`);
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`);
  assert.deepEqual(found, [], name);
}

export const card = (page, name) =>
  page.locator(".card", { has: page.getByRole("heading", { name, exact: true }) });

export const field = (page, key) => page.locator(`input[name="${key}"]`);

/** Waits until the page has asked for new figures and shown them, which it does before it asks again. */
export async function refreshes(page) {
  await page.waitForResponse(/api/);
  await page.waitForRequest(/api/);
}

/** Waits until `read` gives what is expected. */
export async function until(read, expected) {
  const deadline = Date.now() + PATIENCE_MILLIS;
  let actual = await read();
  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadline) {
    await setTimeout(50);
    actual = await read();
  }
  assert.deepEqual(actual, expected);
}
