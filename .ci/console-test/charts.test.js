// What the charts draw, at the interval that a monitor has by default.

import assert from "node:assert/strict";
import { it } from "node:test";
import { card, refreshes } from "./browser.js";
import { useScene } from "./jvm.js";

const scene = await useScene({ intervalMillis: 1000 });

/** Returns the labels that a chart draws next on its vertical axis. */
async function axisLabels(page, title) {
  const labels = await card(page, title)
    .locator("canvas")
    .evaluate(
      (canvas) =>
        new Promise((resolve) => {
          const drawn = [];
          canvas.getContext("2d").fillText = (text) => {
            drawn.push(text);
            setTimeout(resolve, 0, drawn);
          };
        }),
    );
  return labels.filter((label) => label && !label.includes(":"));
}

it("puts no time on the axis of an idle pool's charts", async (t) => {
  const page = await scene.openPool(t, "add orders");
  const axes = ["Wait in the queue", "Run time"].map((title) => axisLabels(page, title));
  assert.deepEqual(await Promise.all(axes), [["0"], ["0"]]);
});

it("draws a new pool's one failure as one, however soon the pool is read", async (t) => {
  const page = await scene.open(t);
  await page.getByText("No pools.").waitFor();
  await scene.tell("add a pool with one failure");
  await scene.tell("take a reading");
  await page.getByRole("link", { name: "newborn" }).click();
  await card(page, "Recent failures").locator("summary").waitFor();
  await refreshes(page);
  assert.deepEqual(await axisLabels(page, "Tasks per second"), ["0", "1"]);

  // An empty chart has that axis too, so read the points from the legend.
  await page.getByRole("button", { name: "Pause" }).click();
  const chart = card(page, "Tasks per second");
  await chart.scrollIntoViewIfNeeded();
  const { x, y, width } = await chart.locator(".u-over").boundingBox();
  const legend = chart.locator(".u-series", { hasText: "failed" }).locator(".u-value");
  const points = [];
  for (let left = width - 1; left > 0 && !points.some((point) => point > 0); left -= 3) {
    await page.mouse.move(x + left, y + 20);
    points.push(Number(await legend.textContent()));
  }
  assert.ok(points.at(-1) > 0 && points.at(-1) <= 1, `The points are ${points}`);
});
