// Tells the operator that the JVM has restarted, and what went with it.

import { h } from "./dom.js";
import { filterList } from "./list.js";

// One origin may have several consoles, under different paths.
const LAST_JVM = `millrace-jvm ${location.pathname}`;

export const LOST = "Values that were set by hand are gone";

/** Returns whether this is the first answer since a restart, as far as this tab knows. */
export function isNewJvm(jvm) {
  const last = sessionStorage.getItem(LAST_JVM);
  sessionStorage.setItem(LAST_JVM, jvm);
  return last !== null && last !== jvm;
}

/** Returns what to say above the last figures of a pool of the earlier JVM. */
export function leftBehind({ pool, settings }, when) {
  const byHand = settings.filter(({ origin }) => origin.type === "by-hand");
  const lost = byHand.map(({ key, value }) => `${key}=${value}`).join(", ");
  return [
    `The JVM has restarted. These figures are from ${when}, in the earlier one. `,
    `${LOST}${lost && `: ${lost}`}. `,
    h("a", { href: "#/", onclick: () => filterList(pool.name) }, "Find this pool in the new JVM"),
  ];
}
