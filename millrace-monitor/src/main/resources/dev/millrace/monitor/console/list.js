// The list of pools, worst first.

import { h, healthBadge, keyedList, meter, setText } from "./dom.js";
import { calmState, compact, count, nanos, ofLimit, plural } from "./format.js";

const PAGE_SIZE = 100;
const FIGURES = ["Busy threads", "Queue", "Tasks/s", "Wait p99", "Run p99"];

/** Outlives the page, so that the way back from a pool leads to the same list. */
let filter = "";

export function listPage(refresh) {
  let limit = PAGE_SIZE;
  const headline = h("p.headline");
  const search = h("input", {
    type: "search",
    placeholder: "Filter by name  ( / )",
    "aria-label": "Filter by name",
    value: filter,
    oninput: () => {
      filter = search.value.trim();
      limit = PAGE_SIZE;
      refresh();
    },
  });
  const showMore = () => {
    limit += PAGE_SIZE;
    refresh();
  };
  const rows = h("tbody");
  const showRows = keyedList(rows, (pool) => pool.id, row);
  const columns = [h("th", "Health"), h("th", "Pool"), FIGURES.map((name) => h("th.number", name))];
  const table = h("table.pools", h("thead", h("tr", ...columns)), rows);
  const empty = h("p.empty");
  const shown = h("span");
  const more = h("footer", shown, h("button", { type: "button", onclick: showMore }, "Show more"));

  return {
    element: h(
      "div",
      h("div.title", h("div", h("h1", { tabindex: -1 }, "Pools"), headline), search),
      h("div.card.flush", table, empty, more),
    ),
    path: () => `pools?${new URLSearchParams({ name: filter, limit })}`,
    update({ total, matching, counts, pools }) {
      const troubled = counts.critical + counts.warning;
      document.title = `${troubled ? `(${troubled}) ` : ""}Pools · Millrace`;
      setText(headline, summary(total, counts));
      showRows(pools);
      table.hidden = matching === 0;
      empty.hidden = matching > 0;
      setText(
        empty,
        total === 0
          ? "This JVM has no Millrace pool yet. Each one appears here as soon as it is made, and a JDK pool as soon as it is watched."
          : `No pool has “${filter}” in its name.`,
      );
      more.hidden = pools.length === matching;
      setText(shown, `Showing ${count(pools.length)} of ${count(matching)}, worst first.`);
    },
  };
}

function summary(total, { critical, warning, "no-alarm": unsure, healthy }) {
  if (total === 0) return "No pools.";
  if (healthy === total) return `${plural(total, "pool")}, none in trouble.`;
  const parts = [
    critical && `${count(critical)} critical`,
    warning && `${count(warning)} with a warning`,
    unsure && `${count(unsure)} with no alarm`,
    healthy && `${count(healthy)} healthy`,
  ];
  return `${plural(total, "pool")}: ${parts.filter(Boolean).join(", ")}.`;
}

function row({ id, name, scheduler, watched }) {
  const badge = healthBadge();
  const why = h("div.why");
  const [threads, queue, rate, wait, run] = FIGURES.map((label) =>
    h("td.number", { "data-label": label }),
  );
  const showThreads = gauge(threads);
  const showQueue = gauge(queue);
  const link = h("a", { href: `#/pools/${id}` }, name);
  const tags = [`#${id}`, watched && "watched", scheduler && "scheduler"].filter(Boolean);
  const element = h(
    "tr",
    h("td.health", badge.element),
    h("td.name", link, h("span.id", tags.join(" · ")), why),
    [threads, queue, rate, wait, run],
  );
  const update = (pool) => {
    const { health, reasons, stats, reading } = pool;
    element.dataset.health = health;
    badge.update(health);
    setText(why, reasons.map((reason) => reason.text).join(" ") || calmState(pool));
    showThreads(ofLimit(stats.activeThreads, pool.reachableThreads));
    showQueue(ofLimit(stats.queued, stats.queueCapacity));
    setText(rate, compact(reading?.completedPerSecond));
    setText(wait, nanos(reading?.waited?.p99Nanos));
    setText(run, nanos(reading?.ran?.p99Nanos));
  };
  return { element, update };
}

function gauge(cell) {
  const [figure, bound, bar] = [h("span"), h("span.muted"), meter()];
  cell.append(figure, bound, bar.element);
  return ({ value, limit, share }) => {
    setText(figure, value);
    setText(bound, limit);
    bar.update(share);
  };
}
