// The JDK's pools, with a probe and without.

import assert from "node:assert/strict";
import { it } from "node:test";
import { card, inspect, PHONE } from "./browser.js";
import { useScene } from "./jvm.js";

const scene = await useScene();

it("marks watched pools, and shows no figure or verdict that was not measured", async (t) => {
  await scene.tell("watch three pools");
  await scene.tell("add a pool with lanes");
  const page = await scene.open(t);
  await page.getByText("4 pools: 3 with no alarm, 1 healthy.").waitFor();
  const legacy = page.locator("tbody tr", { hasText: "legacy" });
  await legacy.getByText("1 task running, 0 queued.").waitFor();
  await legacy.getByText("· watched").waitFor();
  assert.equal(await legacy.locator(".badge").textContent(), "No alarm");
  const forks = page.locator("tbody tr", { hasText: "forks" }).locator("td.number");
  assert.deepEqual(await forks.allTextContents(), ["0 / 2", "0", "–", "–", "–"]);
  await inspect(page, "watched-list");

  const common = ["Threads", "Queue", "Tasks per second", "Recent alarms", "Settings"];
  const pages = [
    ["legacy", "ThreadPoolExecutor", 3, common],
    ["timers", "ScheduledThreadPoolExecutor", 3, common],
    ["forks", "ForkJoinPool", 4, common.toSpliced(2, 1)],
  ];
  for (const [name, type, absent, cards] of pages) {
    await page.getByRole("link", { name }).click();
    await page.getByText(`A watched ${type}.`).waitFor();
    assert.deepEqual(await page.locator("h2:visible").allTextContents(), cards);
    const tiles = page.locator(".tiles .card", { has: page.getByText(/^not measured$/) });
    assert.deepEqual(await tiles.locator(".value").allTextContents(), Array(absent).fill("–"));
    assert.doesNotMatch(await page.locator("main").textContent(), /NaN|undefined|Healthy|Keeping/);
    await inspect(page, `watched-${name}`);
    await page.getByRole("link", { name: "All pools" }).click();
  }
});

it("warns of a watched pool's queue, and gives that pool threads", async (t) => {
  await scene.tell("watch three pools");
  await scene.tell("fill the watched pool");
  const page = await scene.open(t, { viewport: PHONE, colorScheme: "dark" });
  await page.getByText("3 pools: 1 with a warning, 2 with no alarm.").waitFor();
  await inspect(page, "watched-list-phone");
  await page.getByRole("link", { name: "legacy" }).click();
  await page.getByText("The queue is 90% full (9 of 10).").waitFor();
  await inspect(page, "watched-phone");

  await page.locator('input[name="core-threads"]').fill("8");
  await page.keyboard.press("Enter");
  await page.getByText(/Nothing changed\..*threads/).waitFor();
  await page.locator('input[name="max-threads"]').fill("8");
  await page.keyboard.press("Enter");
  await page.getByText("Changed core-threads from 1 to 8, max-threads from 4 to 8.").waitFor();
  await page.locator(".tiles").getByText("9 ended").waitFor();
  await page.locator(".badge", { hasText: "No alarm" }).waitFor();
});

it("gives a pool with a probe the whole page", async (t) => {
  await scene.tell("watch the pools of libraries");
  const page = await scene.open(t);
  await page.locator("tbody tr", { hasText: "TaskRunner", has: page.getByText("1 / 2") }).click();
  await page.getByText("A watched ThreadPoolExecutor.", { exact: true }).waitFor();
  const kind = (name) => card(page, "Kinds and lanes").locator("tbody", { hasText: name });
  await kind("AsyncCall").getByText("Held back").waitFor();
  await kind("AsyncCall").getByText("from Quotes.call(A.java:7)").waitFor();
  await kind("Stage").getByText("from the JDK or a framework").waitFor();
  await page.getByText("0 refused or dropped").waitFor();
  await page.getByRole("button", { name: /^Interrupt/ }).waitFor();
  assert.equal(await page.locator("h2:visible").count(), 11);
  assert.doesNotMatch(await page.locator("main").textContent(), /NaN|undefined|not measured/);
  await inspect(page, "probed");
});
