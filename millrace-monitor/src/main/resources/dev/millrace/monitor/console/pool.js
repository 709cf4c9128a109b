// One pool's page.

import { charts } from "./charts.js";
import { h, healthBadge, keyedList, meter, setText } from "./dom.js";
import { alarmsCard, failuresCard, sizingCard } from "./events.js";
import { compact, count, millis, nanos, ofLimit, reasonsOf, watchedNote } from "./format.js";
import { kindsCard } from "./kinds.js";
import { runningCard } from "./running.js";
import { settingsCard } from "./settings.js";

/** The ref names the pool and its JVM. An id alone, as somebody may type it, is replaced at once. */
export function poolPage(ref, refresh) {
  const poolPath = () => `pools/${ref}`;
  const plots = charts();
  const [top, figures, kinds, running, sizing, failures, alarms, settings] = [
    heading(plots.rangePicker),
    tiles(),
    kindsCard(),
    runningCard(poolPath, refresh),
    sizingCard(),
    failuresCard(),
    alarmsCard(),
    settingsCard(poolPath, refresh),
  ];
  const always = [top, figures, plots, alarms, settings];
  /** These cards are shown only if the pool has the data of that name. */
  const optional = Object.entries({ kinds, running, advice: sizing, failures });
  return {
    element: h(
      "div.stack",
      [top.element, figures.element, kinds.element, plots.element],
      h("div.lists", running.element, sizing.element, failures.element, alarms.element),
      settings.element,
    ),
    path: () => `${poolPath()}?after=${plots.lastTime()}`,
    update(data) {
      if (ref !== data.pool.ref) {
        ref = data.pool.ref;
        history.replaceState(null, "", `#/${poolPath()}`);
      }
      for (const part of always) part.update(data);
      for (const [name, part] of optional) {
        part.element.hidden = !(name in data);
        if (name in data) part.update(data);
      }
    },
    close() {
      plots.close();
      settings.close();
    },
  };
}

function heading(aside) {
  const [name, id] = [h("bdi"), h("span.id")];
  const badge = healthBadge();
  const list = h("ul.reasons");
  const watched = h("p.note");
  const showReasons = keyedList(
    list,
    (reason) => `${reason.kind} ${reason.health}`,
    ({ health }) => {
      const words = h("span");
      const element = h("li", { "data-health": health }, words);
      return { element, update: ({ text }) => setText(words, text) };
    },
  );
  return {
    element: h(
      "div.heading",
      h(
        "div",
        h("a.back", { href: "#/" }, "‹ All pools"),
        h("div.named", h("h1", { tabindex: -1 }, name), id, badge.element),
        list,
        watched,
      ),
      aside,
    ),
    update({ pool }) {
      document.title = `${pool.name} · Millrace`;
      setText(name, pool.name);
      setText(id, `#${pool.id}`);
      badge.update(pool.health);
      watched.hidden = !pool.watched;
      setText(watched, pool.watched ? watchedNote(pool) : "");
      showReasons(reasonsOf(pool));
    },
  };
}

const percentiles = (times, otherwise) => ({
  value: nanos(times?.p99Nanos),
  note: times ? `median ${nanos(times.p50Nanos)}` : otherwise,
});

function queueNote({ stats, scheduler, oldestQueuedMillis: age }) {
  if (age == null)
    return stats.queueCapacity === 0 ? "a direct hand-off" : "waits are not measured";
  return age
    ? `${scheduler ? "overdue by" : "oldest"} ${millis(age)}`
    : `nothing is ${scheduler ? "overdue" : "held up"}`;
}

/** Each returns null if the pool does not give its figure. */
const TILES = {
  "Busy threads": ({ stats, reachableThreads }) => {
    const peak = "largestThreads" in stats ? `, ${count(stats.largestThreads)} at the peak` : "";
    const note = `${count(stats.threads)} alive${peak}`;
    return "activeThreads" in stats
      ? { ...ofLimit(stats.activeThreads, reachableThreads), note }
      : null;
  },
  Queue: (pool) =>
    "queued" in pool.stats
      ? { ...ofLimit(pool.stats.queued, pool.stats.queueCapacity), note: queueNote(pool) }
      : null,
  "Tasks per second": ({ stats, reading }) => {
    const [total, verb] =
      "succeeded" in stats ? [stats.succeeded, "succeeded"] : [stats.completed, "ended"];
    const note = `${compact(total)} ${verb}`;
    return total == null ? null : { value: compact(reading?.completedPerSecond), note };
  },
  "Wait p99": ({ reading, unmeasured }) =>
    unmeasured.includes("slow-wait") ? null : percentiles(reading?.waited, "none started just now"),
  "Run p99": ({ reading, unmeasured }) =>
    unmeasured.includes("slow-run") ? null : percentiles(reading?.ran, "none ended just now"),
  "Failed in all": ({ stats }) => {
    const note =
      "dropped" in stats
        ? `${compact(stats.rejected)} refused, ${compact(stats.dropped)} dropped`
        : `${compact(stats.rejected)} refused or dropped`;
    return "failed" in stats ? { value: count(stats.failed), note } : null;
  },
};

const NOT_MEASURED = { value: count(null), note: "not measured" };

function tiles() {
  const all = Object.entries(TILES).map(([label, read]) => {
    const [figure, bound, small, bar] = [h("span"), h("span.limit"), h("dd.note"), meter()];
    const update = (pool) => {
      const { value, limit = "", share = null, note } = read(pool) ?? NOT_MEASURED;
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
