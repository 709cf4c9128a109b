// Interrupting one running task.

import assert from "node:assert/strict";
import { it } from "node:test";
import { card, inspect, PHONE, refreshes, until } from "./browser.js";
import { MARKUP, useScene } from "./jvm.js";

const scene = await useScene();

const STUCK = "add a pool with stuck tasks";
const FIRST = `first ${MARKUP}`;
const tasks = (page) => card(page, "Running tasks").locator("li .text").allTextContents();
const ask = (page) => page.getByRole("button", { name: /^Interrupt first/ }).click();
const confirm = (page) => page.getByRole("dialog").getByRole("button", { name: "Interrupt" });

it("names the task first, interrupts only that one, and logs it on one line", async (t) => {
  const page = await scene.openPool(t, STUCK, { viewport: PHONE });
  await ask(page);
  const [task, thread, age] = await page.getByRole("dialog").locator("dd").allTextContents();
  assert.deepEqual([task, thread], [FIRST, "ledger-1"]);
  assert.match(age, /^[\d.]+ s, at /);
  await inspect(page, "interrupt");

  // The second half of a double click that opened the dialog is no answer. Enter is Cancel.
  await confirm(page).dispatchEvent("click", { detail: 2 });
  await page.keyboard.press("Enter");
  await refreshes(page);
  assert.deepEqual(await tasks(page), [FIRST]);

  await ask(page);
  await confirm(page).dblclick();
  await page.getByText(`Interrupted “${FIRST}” on ledger-1`).waitFor();
  await until(() => tasks(page), ["second"]);
  const line =
    /Pool "ledger": console at 127.0.0.1 interrupted the task "first <img.*", which had been running for [\d.]+ s on ledger-1\./g;
  await until(() => scene.log().match(line)?.length, 1);
});

it("keeps its target while the list moves on, and spares the task that follows", async (t) => {
  const page = await scene.openPool(t, STUCK);
  await ask(page);
  await scene.tell("end the first task");
  await until(() => tasks(page), ["second"]);
  await page.getByRole("dialog").getByText(FIRST).waitFor();

  await confirm(page).click();
  await page.getByText(`“${FIRST}” on ledger-1 had already ended.`).waitFor();
  await refreshes(page);
  assert.deepEqual(await tasks(page), ["second"]);
});

it("says that the outcome is unknown if the answer is lost, and lists what runs", async (t) => {
  const page = await scene.openPool(t, STUCK);
  await page.getByRole("button", { name: /^Interrupt first/ }).waitFor();
  await page.getByRole("button", { name: "Show stacks" }).click();
  await page.getByText("As they were at").waitFor();
  await page.route(/\/interrupt$/, (route) =>
    route.fetch().then(() => route.fulfill({ status: 504, json: { error: "Timed out" } })),
  );
  await ask(page);
  await confirm(page).click();
  await page.getByText(`It is unknown whether “${FIRST}” on ledger-1 was interrupted.`).waitFor();
  await until(() => tasks(page), ["second"]);
});
