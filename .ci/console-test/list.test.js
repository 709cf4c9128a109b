// The list of pools.

import assert from "node:assert/strict";
import { it } from "node:test";
import { card, inspect, PHONE, until } from "./browser.js";
import { MARKUP, useScene } from "./jvm.js";

const scene = await useScene();

it("finds the one pool in trouble among a thousand", async (t) => {
  await scene.tell("add 1,000 pools");
  await scene.tell("add a pool full of markup");
  const page = await scene.open(t);
  await page.getByText("1,001 pools: 1 critical, 1,000 healthy.").waitFor();
  await page.locator("tbody tr").first().getByText("Critical").waitFor();
  await page.getByRole("button", { name: "Show more" }).click();
  await page.getByText("Showing 200 of 1,001").waitFor();

  await page.getByRole("searchbox").fill("shard-99");
  await page.waitForFunction(() => document.querySelectorAll("tbody tr").length === 11);
  await inspect(page, "thousand");
  await page.getByRole("searchbox").fill("nothing");
  await page.getByText("No pool has “nothing” in its name.").waitFor();
});

it("shows refused settings on every page, until good ones arrive", async (t) => {
  await scene.tell("refuse settings");
  const page = await scene.openPool(t, "add a pool full of markup", { viewport: PHONE });
  const refusal = page.locator("#refusals p", { hasText: `max-threads is ${MARKUP}` });
  await refusal.getByText("Source “pools.yaml”").waitFor();
  await page.getByRole("link", { name: "All pools" }).click();
  await page.getByRole("link", { name: MARKUP }).waitFor();
  assert.equal(await refusal.count(), 1);
  await inspect(page, "refused");

  await scene.tell("accept settings");
  await refusal.waitFor({ state: "detached" });
});

for (const way of ["Back", "the link", "a reload and Back"]) {
  it(`keeps its filter, its length, its place and the focus after ${way}`, async (t) => {
    await scene.tell("add 1,000 pools");
    const page = await scene.open(t);
    await page.getByRole("searchbox").fill("shard-1");
    await page.getByText("Showing 100 of 111").waitFor();
    await page.getByRole("button", { name: "Show more" }).click();
    const link = page.getByRole("link", { name: "shard-195" });
    await link.scrollIntoViewIfNeeded();
    const place = await link.boundingBox();
    await link.click();
    await card(page, "Settings").waitFor();

    if (way.includes("reload")) await page.reload();
    if (way === "the link") await page.getByRole("link", { name: "All pools" }).click();
    else await page.goBack();

    await page.getByText("1,000 pools").waitFor();
    assert.equal(await page.locator("tbody tr").count(), 111);
    assert.deepEqual(await link.boundingBox(), place);
    assert.equal(await page.locator(":focus").textContent(), "shard-195");
  });
}

it("keeps the id to the right of a right-to-left name", async (t) => {
  await scene.tell("add a right-to-left pool");
  const page = await scene.open(t);
  const name = await page.getByRole("link", { name: "הזמנות" }).boundingBox();
  const idStart = await page
    .locator("tbody .id")
    .evaluate((id) => Math.min(...[...id.getClientRects()].map((part) => part.left)));
  assert.ok(idStart >= name.x + name.width, `The id starts at ${idStart}, the name at ${name.x}`);
});

it("puts busy pools above idle ones, and folds the idle ones of one name", async (t) => {
  await scene.tell("watch the pools of libraries");
  const page = await scene.open(t);
  await page.locator("tbody tr", { hasText: "TaskRunner" }).getByText("1 / 2").waitFor();
  const names = ["TaskRunner", "ChannelBuilder", "TaskRunner"];
  await until(() => page.locator("tbody a").allTextContents(), names);
  assert.equal(await page.getByRole("button", { name: "Show more" }).count(), 0);
  await inspect(page, "libraries");

  await page.getByRole("button", { name: "59 more idle with this name" }).click();
  await until(() => page.locator("tbody a").allTextContents(), Array(60).fill("ChannelBuilder"));
});
