// Starts the JVMs whose consoles the tests open.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, beforeEach } from "node:test";
import { card, open } from "./browser.js";

export const TOKEN = "s3cret+/=&token";
export const MARKUP = "<img src=x onerror=alert(1)>";

const QUICK_START = ["-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

/** Starts a main class whose first line of output holds its console's address. */
export async function startJvm(...args) {
  const java = process.env.JAVA_HOME ? `${process.env.JAVA_HOME}/bin/java` : "java";
  const env = { ...process.env, MILLRACE_TOKEN: undefined };
  const child = spawn(java, [...QUICK_START, ...args], { env });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const nextLine = async () =>
    (await lines.next()).value ?? assert.fail(`The JVM ended:\n${log.slice(-1500)}`);
  return {
    url: (await nextLine()).match(/http:\S+/)[0],
    log: () => log,
    async tell(command) {
      child.stdin.write(`${command}\n`);
      assert.equal(await nextLine(), command);
    },
    async stop() {
      child.kill();
      await exited;
    },
  };
}

/** Gives a file's tests a BrowserScene, whose pools end before each test unless they are kept. */
export async function useScene({ intervalMillis = 200, keepPools = false } = {}) {
  const start = (port) =>
    startJvm("dev.millrace.monitor.BrowserScene", TOKEN, port, String(intervalMillis));
  let jvm = await start("0");
  after(() => jvm.stop());
  if (!keepPools) beforeEach(() => jvm.tell("end all pools"));

  const scene = {
    url: jvm.url,
    log: () => jvm.log(),
    tell: (command) => jvm.tell(command),
    /** Ends the JVM, and starts a new one on the same port. */
    async restart() {
      await jvm.stop();
      jvm = await start(new URL(scene.url).port);
    },
    /** Opens the list, signed in. */
    open: (test, options) => open(test, `${scene.url}#token=${TOKEN}`, options),
    /** Opens the page of the pool that the command adds. */
    async openPool(test, command, options) {
      await scene.tell(command);
      const page = await scene.open(test, options);
      await page.locator(".pools a").click();
      await card(page, "Settings").waitFor();
      return page;
    },
  };
  return scene;
}
