// Puts figures into words.

const UNBOUNDED = 2 ** 30;
const NOTHING = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });

const UNITS = [
  [3600e9, "h"],
  [60e9, "min"],
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];

export const count = (number) => (number == null ? NOTHING : whole.format(number));

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Returns 0.5, 12 or 1.25K. */
export function compact(number) {
  if (number == null) return NOTHING;
  return brief.format(number < 10 ? Math.round(number * 10) / 10 : Math.round(number));
}

export function nanos(time) {
  if (time == null) return NOTHING;
  if (time === 0) return "0";
  const rounded = Number(time.toPrecision(3));
  const [size, unit] = UNITS.find(([size]) => rounded >= size) ?? UNITS.at(-1);
  return `${compact(rounded / size)} ${unit}`;
}

export const millis = (time) => nanos(time * 1e6);

/** Returns how long a task has been running, which a pool knows only to about 50 ms. */
export const age = (time) => (time < 100 ? "< 0.1 s" : millis(time));

/** Returns a share that is not zero, and rounds it neither to nothing nor to the whole. */
export function percent(share) {
  if (share < 0.01) return "< 1%";
  return `${share < 1 ? Math.min(Math.round(share * 100), 99) : 100}%`;
}

/** Returns the time of day, after the date if that is not today's. */
export function time(instant) {
  const date = new Date(instant);
  const today = date.toDateString() === new Date().toDateString();
  return today ? clock.format(date) : `${calendar.format(date)} ${clock.format(date)}`;
}

/** Returns a figure against its limit, and its share of it, which is null without a limit. */
export function ofLimit(number, limit) {
  const bounded = number != null && limit > 0 && limit < UNBOUNDED;
  return {
    value: count(number),
    limit: bounded ? ` / ${count(limit)}` : "",
    share: bounded ? number / limit : null,
  };
}

const JDK_CLASSES = {
  "thread-pool": "ThreadPoolExecutor",
  scheduler: "ScheduledThreadPoolExecutor",
  "fork-join": "ForkJoinPool",
};

/** Returns what a watched pool is, and which alarms it cannot raise. */
export function watchedNote({ stats, unmeasured }) {
  const lacks = ` It gives no figures for these alarms: ${unmeasured.join(", ")}.`;
  return `A watched ${JDK_CLASSES[stats.type]}.${unmeasured.length > 0 ? lacks : ""}`;
}

/** Returns what to say of a pool. A notice, such as of a change, does not hide that tasks wait. */
export function reasonsOf(pool) {
  if (pool.reasons.some(({ health }) => health !== "healthy")) return pool.reasons;
  return [{ kind: "calm", health: pool.health, text: calmState(pool) }, ...pool.reasons];
}

function calmState({ health, shutDown, oldestQueuedMillis, stats, reading, scheduler }) {
  if (shutDown) return "Shutting down.";
  if (oldestQueuedMillis >= 1000) return `A task has waited ${millis(oldestQueuedMillis)}.`;
  if (health !== "healthy") {
    // Not all is measured, so give the figures and no verdict.
    if (stats.activeThreads == null || stats.queued == null)
      return "Its statistics cannot be read.";
    const queued = `${count(stats.queued)} ${scheduler ? "scheduled" : "queued"}`;
    return `${plural(stats.activeThreads, "task")} running, ${queued}.`;
  }
  return stats.activeThreads > 0 || reading?.completedPerSecond > 0 ? "Keeping up." : "Idle.";
}
