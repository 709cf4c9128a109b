// One pool's page.

import { charts } from "./charts.js";
import { h, healthBadge, keyedList, meter, setText } from "./dom.js";
import { alarmsCard, failuresCard, sizingCard } from "./events.js";
import { calmState, compact, count, millis, nanos, ofLimit } from "./format.js";
import { runningCard } from "./running.js";
import { settingsCard } from "./settings.js";

export function poolPage(id, refresh) {
  const history = charts();
  const [top, figures, running, sizing, failures, alarms, settings] = [
    heading(history.rangePicker),
    tiles(),
    runningCard(id),
    sizingCard(),
    failuresCard(),
    alarmsCard(),
    settingsCard(id, refresh),
  ];
  const parts = [top, figures, history, running, sizing, failures, alarms, settings];
  return {
    element: h(
      "div.stack",
      [top.element, figures.element, history.element],
      h("div.lists", running.element, sizing.element, failures.element, alarms.element),
      settings.element,
    ),
    path: () => `pools/${id}?after=${history.lastTime()}`,
    update(data) {
      for (const part of parts) part.update(data);
    },
    close: history.close,
  };
}

function heading(aside) {
  const name = h("h1", { tabindex: -1 });
  const badge = healthBadge();
  const list = h("ul.reasons");
  const showReasons = keyedList(
    list,
    (reason) => reason.kind,
    ({ health }) => {
      const element = h("li", { "data-health": health });
      return { element, update: ({ text }) => setText(element, text) };
    },
  );
  return {
    element: h(
      "div.heading",
      h(
        "div",
        h("a.back", { href: "#/" }, "‹ All pools"),
        h("div.named", name, badge.element),
        list,
      ),
      aside,
    ),
    update({ pool }) {
      document.title = `${pool.name} · Millrace`;
      setText(name, pool.name);
      badge.update(pool.health);
      const calm = { kind: "calm", health: "healthy", text: calmState(pool) };
      showReasons(pool.reasons.length > 0 ? pool.reasons : [calm]);
    },
  };
}

const percentiles = (times, otherwise) => ({
  value: nanos(times?.p99Nanos),
  note: times ? `median ${nanos(times.p50Nanos)}` : otherwise,
});

const TILES = {
  "Busy threads": ({ stats, reachableThreads }) => ({
    ...ofLimit(stats.activeThreads, reachableThreads),
    note: `${count(stats.threads)} alive, ${count(stats.largestThreads)} at the peak`,
  }),
  Queue: ({ stats, scheduler, oldestQueuedMillis: age }) => ({
    ...ofLimit(stats.queued, stats.queueCapacity),
    note: age
      ? `${scheduler ? "overdue by" : "oldest"} ${millis(age)}`
      : `nothing is ${scheduler ? "overdue" : "held up"}`,
  }),
  "Tasks per second": ({ stats, reading }) => ({
    value: compact(reading?.completedPerSecond),
    note: `${compact(stats.succeeded)} succeeded`,
  }),
  "Wait p99": ({ reading }) => percentiles(reading?.waited, "none started just now"),
  "Run p99": ({ reading }) => percentiles(reading?.ran, "none ended just now"),
  "Failed in all": ({ stats }) => ({
    value: count(stats.failed),
    note: `${compact(stats.rejected)} refused, ${compact(stats.dropped)} dropped`,
  }),
};

function tiles() {
  const all = Object.entries(TILES).map(([label, read]) => {
    const [figure, bound, small, bar] = [h("span"), h("span.limit"), h("dd.note"), meter()];
    const update = (pool) => {
      const { value, limit = "", share = null, note } = read(pool);
      setText(figure, value);
      setText(bound, limit);
      setText(small, note);
      bar.update(share);
    };
    const value = h("dd.value", figure, bound, bar.element);
    return { element: h("div.card", h("dt", label), value, small), update };
  });
  return {
    element: h("dl.tiles", ...all.map((tile) => tile.element)),
    update({ pool }) {
      for (const tile of all) tile.update(pool);
    },
  };
}
