// The token, other origins, and text that is not to be trusted.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { it } from "node:test";
import { browser, card, inspect, open, PHONE } from "./browser.js";
import { MARKUP, TOKEN, useScene } from "./jvm.js";

const scene = await useScene();

it("asks for it, refuses a wrong one, and puts it in no URL", async (t) => {
  const page = await open(t, scene.url);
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
  const page = await scene.open(t);
  await page.getByText("No pools.").waitFor();
  assert.equal(page.url(), `${scene.url}#/`);
});

it("shows markup in names and exceptions as text, even on a phone", async (t) => {
  const page = await scene.openPool(t, "add a pool full of markup", { viewport: PHONE });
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

it("lets no page on another origin write, though it knows the token", async (t) => {
  const page = await scene.openPool(t, "add a pool full of markup");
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
