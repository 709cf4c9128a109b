// The table that says what fills a pool, and who sent it.

import assert from "node:assert/strict";
import { it } from "node:test";
import { DESKTOP, inspect, PHONE, until } from "./browser.js";
import { MARKUP, useScene } from "./jvm.js";

const scene = await useScene();

const CROWDED = "add a pool with 128 kinds";
const kind = (page, name) => page.locator(".kinds tbody", { hasText: name });
const names = (page) => page.locator(".kind > bdi").allTextContents();

it("names the culprit in the list, and shows its share without scrolling", async (t) => {
  await scene.tell(CROWDED);
  const page = await scene.open(t);
  await page.locator(".why", { hasText: '"Reports.render"' }).waitFor();
  await page.getByRole("link", { name: "crowded" }).click();
  const culprit = page.locator(".kinds tbody.culprit");
  const figures = async (row) => (await row.locator("td.number").allTextContents()).slice(0, 2);
  await until(() => figures(culprit), ["3 75%", "600 71%"]);
  assert.equal((await names(page))[0], "Reports.render");
  assert.match(await culprit.getByRole("button").textContent(), /^from ScenePools\.submit\(/);
  const { y, height } = await culprit.boundingBox();
  assert.ok(y + height < DESKTOP.height / 2);
  assert.deepEqual(await figures(kind(page, "Mail.send")), ["1 25%", "0 "]);
  assert.equal(
    await kind(page, "Mail.send").locator('[data-label="Failed/min"]').textContent(),
    "1",
  );
  await kind(page, "partner").getByText("lane", { exact: true }).waitFor();
  assert.deepEqual(await figures(kind(page, "partner")), ["0 ", "28 3%"]);
  assert.equal(await page.getByText("Held back").locator("visible=true").count(), 0);
});

it("shows the culprit and its whole site on a phone's first screen", async (t) => {
  const page = await scene.openPool(t, CROWDED, { viewport: PHONE });
  const culprit = page.locator(".kinds tbody.culprit");
  const { y, height } = await culprit.boundingBox();
  assert.ok(y + height < PHONE.height, `It ends at ${y + height}`);
  const site = kind(page, "Mail.send").locator(".site > span");
  assert.ok(await site.evaluate((it) => it.scrollWidth <= it.clientWidth), "The site is cut");
  await page.screenshot({ path: "millrace-monitor/target/screenshots/culprit-phone.png" });
});

it("shows a kind's times, and its site behind the JDK's frames", async (t) => {
  const page = await scene.openPool(t, "add a pool with timed tasks");
  const row = kind(page, "ScenePools.addTimed");
  await row.locator('[data-label="Mean run"]', { hasText: /\d/ }).waitFor();
  const figure = async (label) => {
    const text = await row.locator(`[data-label="${label}"]`).textContent();
    return Number.parseFloat(text) * ({ ms: 1, s: 1000 }[text.split(" ")[1] ?? "ms"] ?? 0);
  };
  assert.ok((await figure("Mean run")) >= 50);
  await until(async () => (await figure("Mean wait")) >= 50, true);
  await until(async () => (await figure("Tasks/s")) > 0, true);

  await row.getByRole("button", { name: /^from ScenePools\.addTimed\(/ }).click();
  assert.match(await row.locator("pre > span").first().textContent(), /^java\.util\.concurrent/);
  assert.match(await row.locator("pre strong").textContent(), /ScenePools\.addTimed\(/);
});

it("keeps a stack open, in its place and selected while the figures change", async (t) => {
  const page = await scene.openPool(t, CROWDED);
  const row = kind(page, "Reports.render");
  await row.getByRole("button", { expanded: false }).press("Enter");
  await row.locator("pre").selectText();
  const selection = () => page.evaluate(() => getSelection().toString());
  const [selected, order] = [await selection(), await names(page)];
  assert.match(selected, /ScenePools.addManyKinds/);

  await scene.tell("flood it with another kind");
  await kind(page, "דוח חודשי").getByText("700", { exact: true }).waitFor();
  assert.equal(await selection(), selected);
  assert.deepEqual(await names(page), order);

  await row.getByRole("button", { expanded: true }).press("Space");
  assert.ok((await names(page)).indexOf("דוח חודשי") < order.indexOf("דוח חודשי"));
  assert.equal(await row.locator("button:focus").count(), 1);
});

for (const [size, viewport, colorScheme] of [
  ["desktop", DESKTOP, "dark"],
  ["phone", PHONE, "light"],
]) {
  it(`shows 128 kinds and their hostile names as text on a ${size}`, async (t) => {
    const page = await scene.openPool(t, CROWDED, { viewport, colorScheme });
    await kind(page, MARKUP).getByRole("button").click();
    await page.locator(".culprit").waitFor();
    assert.equal(await page.locator("main img").count(), 0);
    await inspect(page, `kinds-${size}`);

    await page.getByRole("button", { name: /^Show all 1[23]\d/ }).click();
    assert.ok((await names(page)).length >= 128);
    assert.ok((await names(page)).includes("\ufffdoverride"));
    await kind(page, "(other)").waitFor();
  });
}
