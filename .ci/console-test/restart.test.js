// What the page does when its console, its pool or its JVM goes away.

import assert from "node:assert/strict";
import { it } from "node:test";
import { card, field, inspect, open, refreshes } from "./browser.js";
import { TOKEN, useScene } from "./jvm.js";

const scene = await useScene({ keepPools: true });

it("says when it is cut off, recovers, and says when a pool has ended", async (t) => {
  const page = await scene.openPool(t, "add a pool full of markup");
  await scene.tell("stop the console");
  await page.getByText("The console does not answer. These figures are from").waitFor();
  await inspect(page, "disconnected");

  await scene.tell("start the console");
  await page.getByText("Live", { exact: true }).waitFor();
  await scene.tell("end all pools");
  await page.getByText("This pool has ended. These figures are from").waitFor();
  await page.reload();
  await page.getByRole("heading", { name: "No such pool" }).waitFor();
});

it("lets no page act on, or show, the pool that has its id in a new JVM", async (t) => {
  await scene.restart();
  await scene.tell("add a pool with stuck tasks");
  const tab = async () => {
    const page = await scene.open(t);
    await page.getByRole("link", { name: "ledger" }).click();
    await card(page, "Settings").waitFor();
    return page;
  };
  const [paused, live, back] = await Promise.all([tab(), tab(), tab()]);
  const link = live.url();
  await back.getByRole("link", { name: "All pools" }).click();
  const pausedList = await scene.open(t);
  await pausedList.getByRole("link", { name: "ledger" }).waitFor();
  await pausedList.getByRole("button", { name: "Pause" }).click();
  await paused.getByRole("button", { name: /^Interrupt first/ }).waitFor();
  await paused.getByRole("button", { name: "Pause" }).click();
  await field(live, "queue-capacity").fill("50");
  await live.keyboard.press("Enter");
  await live.getByText("Changed queue-capacity").waitFor();
  await refreshes(live);

  await scene.restart();
  await scene.tell("add billing");

  await t.test("a live page says so, and which values are gone", async () => {
    await live.getByText(/JVM has restarted.*by hand are gone: queue-capacity=50\./).waitFor();
    assert.equal(live.url(), link);
    await inspect(live, "restarted");
  });
  await t.test("Apply is refused, on a paused page and on a live one", async () => {
    for (const page of [paused, live]) await assertApplyRefused(page);
  });
  await t.test("Show stacks is refused", async () => {
    await paused.getByRole("button", { name: "Show stacks" }).click();
    await card(paused, "Running tasks").getByText("The JVM has restarted").waitFor();
  });
  await t.test("an interrupt is refused", async () => {
    await paused.getByRole("button", { name: /^Interrupt first/ }).click();
    await paused.getByRole("dialog").getByRole("button", { name: "Interrupt" }).click();
    await paused.getByText("Nothing was interrupted. The JVM has restarted").waitFor();
  });
  await t.test("the list says so", async () => {
    await back.getByText(/JVM has restarted.*by hand are gone/).waitFor();
    await back.getByRole("link", { name: "billing" }).waitFor();
    await inspect(back, "restarted-list");
  });
  const notice = (page) => page.getByRole("heading", { name: "The JVM has restarted" }).waitFor();
  await t.test("Back gives a notice", () => back.goBack().then(() => notice(back)));
  await t.test("a reload gives a notice", () => paused.reload().then(() => notice(paused)));
  await t.test("a row of a paused list gives a notice", async () => {
    await pausedList.getByRole("link", { name: "ledger" }).click();
    await notice(pausedList);
  });
  await t.test("a pasted link gives a notice, after signing in", async () => {
    const page = await open(t, link);
    await page.getByLabel("Token").fill(TOKEN);
    await page.keyboard.press("Enter");
    await notice(page);
  });
});

it("refuses Apply on the page of a pool that ended before the restart", async (t) => {
  await scene.restart();
  await scene.tell("add orders");
  const page = await scene.open(t);
  await page.getByText("1 pool").waitFor();
  // An id that is typed by hand is tied to the JVM that first answers.
  await page.goto(`${scene.url}#/pools/1`);
  await page.getByRole("heading", { name: "orders" }).waitFor();
  await scene.tell("end all pools");
  await page.getByText("This pool has ended.").waitFor();

  await scene.restart();
  await scene.tell("add billing");

  await assertApplyRefused(page);
  await page.getByRole("link", { name: "Find this pool in the new JVM" }).click();
  await page.getByText("No pool has “orders” in its name.").waitFor();
});

async function assertApplyRefused(page) {
  await field(page, "core-threads").fill("");
  await field(page, "max-threads").fill("16");
  await page.getByRole("button", { name: "Apply" }).click();
  await page.getByText("Nothing changed. The JVM has restarted").waitFor();
  const headers = { Authorization: `Bearer ${TOKEN}` };
  const { pool, settings } = await (await fetch(`${scene.url}api/pools/1`, { headers })).json();
  const { value } = settings.find(({ key }) => key === "max-threads");
  assert.deepEqual([pool.name, value], ["billing", "8"]);
}
