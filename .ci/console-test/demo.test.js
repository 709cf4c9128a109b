// The page as `./demo console` shows it.

import assert from "node:assert/strict";
import { after, before, it } from "node:test";
import { card, DESKTOP, inspect, open, PHONE } from "./browser.js";
import { startJvm } from "./jvm.js";

let demo;
before(async () => {
  demo = await startJvm("dev.millrace.examples.ConsoleDemo", "240");
});
after(() => demo.stop());

it("puts a stuck task's pool above the healthy ones, and shows where it is stuck", async (t) => {
  const page = await open(t, demo.url);
  const reports = page.locator("tbody tr", { hasText: "reports" });
  await reports.getByText("A task has been running for").waitFor();
  const healths = await page.locator("tbody .badge").allTextContents();
  const order = ["Critical", "Warning", "Healthy"];
  assert.deepEqual(
    healths,
    healths.toSorted((a, b) => order.indexOf(a) - order.indexOf(b)),
  );
  assert.equal(healths.length, 5);

  await reports.click();
  await card(page, "Recent alarms").getByText("It is Export the yearly ledger").waitFor();
  await page.getByRole("button", { name: "Show stacks" }).click();
  await card(page, "Running tasks").getByText("ConsoleDemo.waitForLedgerLock").waitFor();
  await inspect(page, "stacks");
});

it("draws five charts that move, until it is paused", async (t) => {
  const page = await open(t, demo.url);
  await page.getByRole("link", { name: "checkout" }).click();
  await card(page, "Run time").getByText(/\d ms/).first().waitFor();
  const pictures = () =>
    page.locator("canvas").evaluateAll((all) => all.map((canvas) => canvas.toDataURL()));
  const first = await pictures();
  assert.equal(first.length, 5);
  await page.waitForFunction(
    (old) => [...document.querySelectorAll("canvas")].every((c, i) => c.toDataURL() !== old[i]),
    first,
  );

  await page.getByRole("button", { name: "Pause" }).click();
  await page.getByText("Paused").waitFor();
  await assert.rejects(page.waitForRequest(/api/, { timeout: 1500 }));
});

it("has no field to edit and no task to interrupt without a token", async (t) => {
  const page = await open(t, demo.url);
  await page.getByRole("link", { name: "reports" }).click();
  await card(page, "Running tasks").getByText("Export the yearly ledger").waitFor();
  assert.equal(await page.getByRole("button", { name: /^Interrupt/ }).count(), 0);
  await card(page, "Settings").getByText("Read-only").waitFor();
  assert.equal(await card(page, "Settings").locator("input").count(), 0);
});

it("works from the keyboard, and keeps the focus through a refresh", async (t) => {
  const page = await open(t, demo.url);
  await page.getByText("5 pools").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("THUMB");
  await page.waitForFunction(() => document.querySelectorAll("tbody tr").length === 1);
  await page.keyboard.press("Tab");
  await page.waitForResponse(/api/);
  await page.waitForResponse(/api/);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "thumbnails" }).waitFor();
});

for (const [size, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
  for (const colorScheme of ["light", "dark"]) {
    it(`fits a ${size} and is legible in ${colorScheme}`, async (t) => {
      const page = await open(t, demo.url, { viewport, colorScheme });
      await page.getByText("5 pools").waitFor();
      await inspect(page, `list-${size}-${colorScheme}`);
      await page.getByRole("link", { name: "payments" }).click();
      await card(page, "Recent failures").locator("summary").first().waitFor();
      await inspect(page, `pool-${size}-${colorScheme}`);
    });
  }
}

it("names the slow dependency that fills a pool, and who sends its tasks", async (t) => {
  const page = await open(t, demo.url);
  const checkout = page.locator("tbody tr", { hasText: "checkout" });
  await checkout.getByText("Shipping.quote").waitFor();
  await checkout.getByRole("link").click();
  await page.locator(".culprit", { hasText: "Shipping.quote" }).getByRole("button").click();
  await page.locator(".culprit pre").getByText("Checkout.placeOrder").waitFor();
});
