// Starts JVMs and a browser for the tests, and holds the checks that every page must pass.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const DESKTOP = { width: 1280, height: 900 };
export const PHONE = { width: 360, height: 740 };

/** Starts a main class whose first line of output holds its console's address. */
export async function startJvm(...args) {
  const java = process.env.JAVA_HOME ? `${process.env.JAVA_HOME}/bin/java` : "java";
  const env = { ...process.env, MILLRACE_TOKEN: undefined };
  const child = spawn(java, ["-Xmx128m", ...args], { env });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value ?? assert.fail(`The JVM ended:\n${log}`);
  return {
    url: (await nextLine()).match(/http:\S+/)[0],
    log: () => log,
    async tell(command) {
      child.stdin.write(`${command}\n`);
      assert.equal(await nextLine(), command);
    },
    stop: () => child.kill(),
  };
}

export const startBrowser = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic"],
  });

/** Opens a tab. The test fails if a script throws, breaks the CSP, or asks another host. */
export async function open(test, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, ...options });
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
    fullPage: true,
  });
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  assert.equal(overflow, 0, `${name} scrolls sideways`);
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`);
  assert.deepEqual(found, [], name);
}
