// Takes the manual's picture: the demo's checkout pool, some way into its incident.

import { it } from "node:test";
import { card, open } from "./browser.js";
import { startJvm } from "./jvm.js";

const QUEUED = 600;

it("renews docs/console.png", async (t) => {
  const demo = await startJvm("dev.millrace.examples.ConsoleDemo", "120");
  t.after(() => demo.stop());
  const page = await open(t, demo.url, { viewport: { width: 1280, height: 1200 } });
  await page.getByRole("link", { name: "checkout" }).click();
  await page.waitForFunction(
    (wanted) => {
      const queue = document.querySelector('.culprit [data-label="Queue"] > span');
      return Number(queue?.textContent.replace(",", "")) >= wanted;
    },
    QUEUED,
    { timeout: 100_000 },
  );
  await page.locator(".culprit").getByRole("button").click();
  await page.mouse.move(0, 0);
  const { y, height } = await card(page, "Run time").boundingBox();
  const clip = { x: 0, y: 0, width: 1280, height: y + height + 8 };
  await page.screenshot({ path: "docs/console.png", clip });
});
