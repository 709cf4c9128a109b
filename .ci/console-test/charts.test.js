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
});
