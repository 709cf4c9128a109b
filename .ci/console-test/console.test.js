import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, afterEach, before, describe, it } from "node:test";
import { DESKTOP, inspect, open, PHONE, startBrowser, startJvm } from "./harness.js";

const browser = await startBrowser();
after(() => browser.close());

const card = (page, name) =>
  page.locator(".card", { has: page.getByRole("heading", { name, exact: true }) });

describe("the demo", () => {
  let demo;
  before(async () => {
    demo = await startJvm("dev.millrace.examples.ConsoleDemo", "240");
  });
  after(() => demo.stop());

  it("puts a stuck task's pool above the healthy ones, and shows where it is stuck", async (t) => {
    const page = await open(t, browser, demo.url);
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
    const page = await open(t, browser, demo.url);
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

  it("has no field to edit without a token", async (t) => {
    const page = await open(t, browser, demo.url);
    await page.getByRole("link", { name: "payments" }).click();
    await card(page, "Settings").getByText("Read-only").waitFor();
    assert.equal(await card(page, "Settings").locator("input").count(), 0);
  });

  it("works from the keyboard, and keeps the focus through a refresh", async (t) => {
    const page = await open(t, browser, demo.url);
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
        const page = await open(t, browser, demo.url, { viewport, colorScheme });
        await page.getByText("5 pools").waitFor();
        await inspect(page, `list-${size}-${colorScheme}`);
        await page.getByRole("link", { name: "payments" }).click();
        await card(page, "Recent failures").locator("summary").first().waitFor();
        await inspect(page, `pool-${size}-${colorScheme}`);
      });
    }
  }
});

describe("a console with a token", () => {
  const TOKEN = "s3cret+/=&token";
  const MARKUP = "<img src=x onerror=alert(1)>";
  let scene;
  before(async () => {
    scene = await startJvm("dev.millrace.monitor.BrowserScene", TOKEN);
  });
  afterEach(() => scene.tell("end all pools"));
  after(() => scene.stop());

  const signedIn = (t, options) => open(t, browser, `${scene.url}#token=${TOKEN}`, options);

  async function poolPage(t, options) {
    await scene.tell("add a pool full of markup");
    const page = await signedIn(t, options);
    await page.locator("tbody tr").click();
    await card(page, "Settings").waitFor();
    return page;
  }

  it("asks for it, refuses a wrong one, and puts it in no URL", async (t) => {
    const page = await open(t, browser, scene.url);
    const urls = [];
    page.on("request", (request) => urls.push(request.url()));
    await page.getByLabel("Token").fill("wröng 口令");
    await page.keyboard.press("Enter");
    await page.getByText("That is not this console's token.").waitFor();
    await inspect(page, "sign-in");

    await page.getByLabel("Token").fill(TOKEN);
    await page.keyboard.press("Enter");
    await page.getByText("This JVM has no Millrace pool yet.").waitFor();
    await inspect(page, "empty");
    assert.doesNotMatch([...urls, page.url(), scene.log()].join(" "), /s3cret/);
  });

  it("takes it from the fragment, and removes it from the address bar", async (t) => {
    const page = await signedIn(t);
    await page.getByText("No pools.").waitFor();
    assert.equal(page.url(), `${scene.url}#/`);
  });

  it("shows markup in names and exceptions as text, even on a phone", async (t) => {
    const page = await poolPage(t, { viewport: PHONE });
    await page.getByRole("heading", { name: MARKUP }).waitFor();
    await card(page, "Running tasks").getByText(`${MARKUP}xxx`).waitFor();
    await card(page, "Recent alarms").getByText(`It is ${MARKUP}`).waitFor();
    await card(page, "Recent failures").locator("summary").click();
    await page.locator("pre", { hasText: "</pre><script>alert(2)</script>" }).waitFor();
    assert.equal(await page.locator("body script, img[src=x]").count(), 0);
    await inspect(page, "markup");

    await page.getByRole("link", { name: "All pools" }).click();
    await page.getByRole("link", { name: MARKUP }).waitFor();
    await inspect(page, "markup-list");
  });

  it("changes settings whole or not at all, and says which", async (t) => {
    const page = await poolPage(t);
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
    const page = await signedIn(t);
    await page.locator("tbody tr").click();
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
    await page
      .getByText(`${key} from none to 3, lanes.partner.max-rate from 500 to none`)
      .waitFor();

    // An unused lane keeps its fields, so that the operator can withdraw that value.
    await page.waitForResponse(/api/);
    await page.getByLabel("lanes.partner.max-rate").fill("");
    await page.keyboard.press("Enter");
    await page.getByText("Changed lanes.partner.max-rate from none to 500.").waitFor();
  });

  it("marks watched pools, and shows no figure or verdict that was not measured", async (t) => {
    await scene.tell("watch three pools");
    await scene.tell("add a pool with lanes");
    const page = await signedIn(t);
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
      assert.doesNotMatch(
        await page.locator("main").textContent(),
        /NaN|undefined|Healthy|Keeping/,
      );
      await inspect(page, `watched-${name}`);
      await page.getByRole("link", { name: "All pools" }).click();
    }
  });

  it("warns of a watched pool's queue, and gives that pool threads", async (t) => {
    await scene.tell("watch three pools");
    await scene.tell("fill the watched pool");
    const page = await signedIn(t, { viewport: PHONE, colorScheme: "dark" });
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

  it("shows refused settings on every page, until good ones arrive", async (t) => {
    await scene.tell("refuse settings");
    const page = await poolPage(t, { viewport: PHONE });
    const refusal = page.locator("#refusals p", { hasText: `max-threads is ${MARKUP}` });
    await refusal.getByText("Source “pools.yaml”").waitFor();
    await page.getByRole("link", { name: "All pools" }).click();
    await page.getByRole("link", { name: MARKUP }).waitFor();
    assert.equal(await refusal.count(), 1);
    await inspect(page, "refused");

    await scene.tell("accept settings");
    await refusal.waitFor({ state: "detached" });
  });

  it("lets no page on another origin write, though it knows the token", async (t) => {
    const page = await poolPage(t);
    const pool = `${scene.url}api/pools/${page.url().match(/\d+$/)[0]}`;
    const server = createServer((_, response) => response.end("Another origin"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const other = await browser.newPage();
    t.after(() => other.close().then(() => server.close()));
    await other.goto(`http://127.0.0.1:${server.address().port}/`);

    const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" };
    const post = { method: "POST", headers, body: '{"max-threads": 7}' };
    const outcomes = await other.evaluate(
      async ([url, post]) => {
        const attempts = ["cors", "no-cors"].map((mode) => fetch(url, { ...post, mode }));
        return (await Promise.allSettled(attempts)).map(({ status }) => status);
      },
      [`${pool}/settings`, post],
    );

    assert.deepEqual(outcomes, ["rejected", "rejected"]);
    const { changes } = await (await fetch(`${pool}/settings`, post)).json();
    assert.deepEqual([changes[0].from, changes[0].to], ["2", "7"]);
  });

  it("says when it is cut off, recovers, and says when a pool has ended", async (t) => {
    const page = await poolPage(t);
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

  it("leaves a pool's page when another JVM answers", async (t) => {
    const page = await poolPage(t);
    await page.route(/api/, async (route) => {
      const answer = await (await route.fetch()).json();
      await route.fulfill({ json: { ...answer, jvmStarted: answer.jvmStarted + 1 } });
    });
    await page.getByRole("heading", { name: "Pools", exact: true }).waitFor();
    await page.unrouteAll({ behavior: "wait" });
  });

  it("finds the one pool in trouble among a thousand", async (t) => {
    await scene.tell("add 1,000 pools");
    await scene.tell("add a pool full of markup");
    const page = await signedIn(t);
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
});
