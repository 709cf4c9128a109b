// Changing settings, and what the page says of it.

import assert from "node:assert/strict";
import { it } from "node:test";
import { DESKTOP, field, inspect, PHONE, refreshes, until } from "./browser.js";
import { useScene } from "./jvm.js";

const scene = await useScene();

it("changes settings whole or not at all, and says which", async (t) => {
  const page = await scene.openPool(t, "add a pool full of markup");
  const field = (key) => page.locator(`input[name="${key}"]`);
  await field("max-threads").fill("9");
  await field("keep-alive").fill("soon");
  await page.waitForResponse(/api/);
  await page.getByRole("button", { name: "Apply" }).click();
  await page.getByText(/Nothing changed\..*keep-alive.*soon/).waitFor();
  await page.getByText("Alarm settings").click();
  await inspect(page, "settings");

  await field("keep-alive").fill("30s");
  await page.keyboard.press("Enter");
  await page.getByText("Changed max-threads from 2 to 9, keep-alive from 1m to 30s.").waitFor();
  await page.locator(".tiles").getByText("/ 9").waitFor();

  await page.getByLabel("alarms.stalled.threshold").fill("20s");
  await page.keyboard.press("Enter");
  await page.getByText("Changed alarms.stalled.threshold from 10s to 20s.").waitFor();

  await field("max-threads").fill("");
  await page.keyboard.press("Enter");
  await page.getByText("Changed max-threads from 9 to 2.").waitFor();
});

it("limits a lane that is in use, and lifts the limit of another", async (t) => {
  await scene.tell("add a pool with lanes");
  const page = await scene.open(t);
  await page.locator(".pools tbody tr").click();
  const key = `lanes.<img src>${"w".repeat(60)}.max-concurrency`;
  assert.equal(await page.getByLabel(key).inputValue(), "none");
  await page.getByLabel(key).fill("0");
  await page.getByLabel("lanes.partner.max-rate").fill("none");
  await page.keyboard.press("Enter");
  await page.getByText(/Nothing changed\..*max-concurrency must be/).waitFor();
  assert.equal(await page.locator("form img").count(), 0);
  await inspect(page, "lane-settings");
  await page.setViewportSize(PHONE);
  await page.waitForResponse(/api/);
  await inspect(page, "lane-settings-phone");

  await page.getByLabel(key).fill("3");
  await page.keyboard.press("Enter");
  await page.getByText(`${key} from none to 3, lanes.partner.max-rate from 500 to none`).waitFor();

  // An unused lane keeps its fields, so that the operator can withdraw that value.
  await page.waitForResponse(/api/);
  await page.getByLabel("lanes.partner.max-rate").fill("");
  await page.keyboard.press("Enter");
  await page.getByText("Changed lanes.partner.max-rate from none to 500.").waitFor();
});

const outcome = (page) => page.locator("form .outcome");
const apply = (page) => page.getByRole("button", { name: "Apply" });

/** Holds each Apply on its way, until `release`. */
async function slowApply(page) {
  const slow = { sent: 0 };
  const released = new Promise((resolve) => {
    slow.release = resolve;
  });
  await page.route(/\/settings$/, async (route) => {
    slow.sent++;
    await released;
    await route.continue();
  });
  return slow;
}

/** Whether all of the element is in the window, with nothing on top of it. */
function isInView(element) {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return [top + 1, bottom - 1].every((y) =>
    element.contains(document.elementFromPoint((left + right) / 2, y)),
  );
}

it("says where each value came from, also without a token", async (t) => {
  const page = await scene.openPool(t, "add orders");
  await scene.tell("tune orders from a file");
  await field(page, "max-threads").fill("9");
  await page.keyboard.press("Enter");
  const origins = () =>
    Promise.all(
      ["max-threads", "core-threads", "queue-capacity", "keep-alive"].map((key) =>
        page.locator(`.field:has(code:text-is("${key}")) .origin`).textContent(),
      ),
    );
  const expected = ["By hand: console at 127.0.0.1", "From the code", "From pools.yaml", "Default"];
  await until(origins, expected);

  await scene.tell("stop the console");
  await scene.tell("start the console without a token");
  await page.reload();
  await page.getByText("Read-only").waitFor();
  assert.deepEqual(await origins(), expected);
  await scene.tell("accept settings");
  await scene.tell("stop the console");
  await scene.tell("start the console");
});

it("sends a double click on Apply once, and says what changed", async (t) => {
  const page = await scene.openPool(t, "add orders");
  const slow = await slowApply(page);
  await field(page, "max-threads").fill("9");
  await apply(page).dblclick();
  slow.release();
  await page.getByText("Changed max-threads from 8 to 9.").waitFor();
  await apply(page).click({ force: true });
  await refreshes(page);
  assert.equal(await outcome(page).textContent(), "Changed max-threads from 8 to 9.");
  assert.equal(slow.sent, 1);
});

const LOST_ANSWERS = {
  "a proxy answers 504 with JSON": (route) => route.fulfill({ status: 504, json: { error: "x" } }),
  "a proxy answers 408": (route) => route.fulfill({ status: 408, json: { error: "x" } }),
  "a proxy answers 200": (route) => route.fulfill({ json: {} }),
  "the connection breaks": (route) => route.abort(),
};

for (const [when, lose] of Object.entries(LOST_ANSWERS)) {
  it(`says that the outcome is unknown, and what is in force, when ${when}`, async (t) => {
    const page = await scene.openPool(t, "add orders");
    await page.getByRole("button", { name: "Pause" }).click();
    await page.route(/\/settings$/, (route) => route.fetch().then(() => lose(route)));
    await field(page, "max-threads").fill("9");
    await apply(page).click();
    await page.getByText(/It is unknown whether.* In force at .*: max-threads is 9\./).waitFor();
    assert.equal(await page.locator("input.edited").count(), 0);
  });
}

it("keeps an edit whose request was lost, and follows it if it arrives late", async (t) => {
  const page = await scene.openPool(t, "add orders");
  await page.route(/\/settings$/, (route) => route.fulfill({ status: 504, json: {} }));
  await field(page, "max-threads").fill("9");
  const [lost] = await Promise.all([page.waitForRequest(/\/settings$/), apply(page).click()]);
  await page.getByText(/unknown.*max-threads is 8\./).waitFor();
  assert.equal(await field(page, "max-threads").inputValue(), "9");

  await page.request.fetch(lost);
  await page.getByText(/unknown.*max-threads is 9\./).waitFor();
});

it("does not say that nothing changed when a proxy has sent the request twice", async (t) => {
  const page = await scene.openPool(t, "add orders");
  await page.route(/\/settings$/, (route) => route.fetch().then(() => route.continue()));
  await field(page, "max-threads").fill("9");
  await apply(page).click();
  await page.getByText("Already in force: max-threads is 9.").waitFor();
});

it("keeps what is typed during a slow Apply, in any field", async (t) => {
  const page = await scene.openPool(t, "add orders");
  const slow = await slowApply(page);
  await field(page, "max-threads").fill("9");
  await page.keyboard.press("Enter");
  await field(page, "keep-alive").fill("30s");
  await field(page, "max-threads").fill("8");
  slow.release();
  await page.getByText("Changed max-threads from 8 to 9.").waitFor();
  await refreshes(page);
  assert.equal(await field(page, "keep-alive").inputValue(), "30s");
  assert.equal(await field(page, "max-threads").inputValue(), "8");

  await page.keyboard.press("Enter");
  await page.getByText("Changed max-threads from 9 to 8, keep-alive from 1m to 30s.").waitFor();
});

for (const [size, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
  it(`keeps the focused field and the result in view on a ${size}`, async (t) => {
    const page = await scene.openPool(t, "add orders", { viewport });
    await page.getByText("Alarm settings").click();
    await field(page, "max-threads").fill("9");
    assert.ok(await apply(page).evaluate(isInView), "Apply is out of view");
    await apply(page).click();
    await page.getByText("Changed max-threads").waitFor();
    assert.ok(await outcome(page).evaluate(isInView), "The result is out of view");

    await field(page, "keep-alive").fill("soon");
    await page.keyboard.press("Enter");
    await page.getByText("Nothing changed.").waitFor();
    assert.ok(await outcome(page).evaluate(isInView), "The refusal is out of view");
    let fields = 0;
    while ((await page.locator("button:focus").count()) === 0) {
      assert.ok(await page.locator(":focus").evaluate(isInView), `Field ${fields} is hidden`);
      await page.keyboard.press("Tab");
      fields++;
    }
    assert.ok(fields > 30, `Only ${fields} fields`);
    while (fields-- > 0) {
      await page.keyboard.press("Shift+Tab");
      assert.ok(await page.locator(":focus").evaluate(isInView), `Field ${fields} is hidden`);
    }
  });
}

it("still says that tasks wait, once a backed-up pool has got too few threads", async (t) => {
  const page = await scene.openPool(t, "add a backed-up pool");
  await page.getByText(/a task has waited ([5-9]|\d\d)(\.\d)? s/i).waitFor();
  await field(page, "core-threads").fill("2");
  await field(page, "max-threads").fill("2");
  await page.keyboard.press("Enter");
  await page.locator(".reasons").getByText("by console at").waitFor();
  assert.match(await page.locator(".reasons").textContent(), /has waited \d+ s/);
  assert.match(await page.locator(".named .badge").textContent(), /^(Warning|Critical)$/);
});

it("still says that tasks wait, once a lane's limit has been raised by too little", async (t) => {
  const page = await scene.openPool(t, "add a lane at its limit");
  await page.getByText(/A task has waited/).waitFor();
  await field(page, "core-threads").fill("4");
  await field(page, "max-threads").fill("4");
  await field(page, "lanes.digest.max-concurrency").fill("2");
  await page.keyboard.press("Enter");
  await page.locator(".reasons", { hasText: /has waited .*Changed by console/ }).waitFor();
  await page.getByRole("link", { name: "All pools" }).click();
  await page.locator(".why", { hasText: /has waited .*Changed by console/ }).waitFor();
});
