// A pool's history, drawn by uPlot.

import { card, h } from "./dom.js";
import { compact, count, nanos, time } from "./format.js";

const HEIGHT = 150;
const MINUTE = 60_000;
const STEPS = Array.from({ length: 45 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
const RANGES = { "1 min": MINUTE, "5 min": 5 * MINUTE, All: Infinity };

const percentiles = (times) => [
  { label: "p50", colour: "teal", read: (reading) => reading[times]?.p50Nanos },
  { label: "p90", colour: "blue", read: (reading) => reading[times]?.p90Nanos },
  { label: "p99", colour: "violet", read: (reading) => reading[times]?.p99Nanos },
];

/** A chart with `given` is left out for a pool that does not give its figures. */
const CHARTS = [
  {
    title: "Threads",
    format: count,
    lines: [
      { label: "busy", colour: "blue", filled: true, read: (reading) => reading.activeThreads },
      { label: "alive", colour: "grey", read: (reading) => reading.threads },
    ],
  },
  {
    title: "Queue",
    format: count,
    lines: [{ label: "queued", colour: "violet", filled: true, read: (reading) => reading.queued }],
  },
  {
    title: "Tasks per second",
    format: compact,
    given: ({ stats }) => stats.type !== "fork-join",
    lines: [
      { label: "ended", colour: "teal", filled: true, read: (it) => it.completedPerSecond },
      { label: "failed", colour: "red", read: (reading) => reading.failedPerSecond },
      { label: "refused", colour: "amber", read: (reading) => reading.rejectedPerSecond },
    ],
  },
  {
    title: "Wait in the queue",
    format: nanos,
    given: ({ unmeasured }) => !unmeasured.includes("slow-wait"),
    lines: percentiles("waited"),
  },
  {
    title: "Run time",
    format: nanos,
    given: ({ unmeasured }) => !unmeasured.includes("slow-run"),
    lines: percentiles("ran"),
  },
];

/** Read at each redraw, so that the charts follow the light or dark theme. */
const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** Outlives the page, so that pools are compared over the same stretch. */
let range = RANGES["5 min"];

export function charts() {
  let readings = [];
  const plots = CHARTS.map(plot);
  const draw = () => {
    const visible = within(range, readings);
    for (const one of plots) one.draw(visible);
  };
  const choices = Object.entries(RANGES).map(([label, millis]) => {
    const onchange = () => {
      range = millis;
      draw();
    };
    const input = h("input", { type: "radio", name: "range", onchange });
    input.checked = millis === range;
    return h("label", input, h("span", label));
  });
  return {
    element: h("div.charts", ...plots.map((one) => one.element)),
    rangePicker: h("div.segments", { role: "radiogroup", "aria-label": "Time range" }, choices),
    lastTime: () => readings.at(-1)?.epochMillis ?? 0,
    update({ pool, history, historyMillis }) {
      for (const one of plots) one.showFor(pool);
      readings = within(historyMillis, readings.concat(history));
      draw();
    },
    close() {
      for (const one of plots) one.close();
    },
  };
}

/** Returns the last stretch, with one earlier reading so that the lines reach the left edge. */
function within(millis, readings) {
  const start = readings.at(-1)?.epochMillis - millis;
  return readings.filter((_, i) => (readings[i + 1]?.epochMillis ?? Infinity) > start);
}

function plot({ title, format, given = () => true, lines }) {
  const holder = h("div.plot");
  const when = h("span.muted");
  const chart = new uPlot(options(format, lines, when), [[], ...lines.map(() => [])], holder);
  const resizes = new ResizeObserver(([{ contentRect }]) =>
    requestAnimationFrame(() => chart.setSize({ width: contentRect.width, height: HEIGHT })),
  );
  resizes.observe(holder);
  const element = card(title, when, holder);
  return {
    element,
    showFor(pool) {
      element.hidden = !given(pool);
    },
    draw: (readings) =>
      chart.setData([
        readings.map((reading) => reading.epochMillis),
        ...lines.map((line) => readings.map((reading) => line.read(reading) ?? null)),
      ]),
    close() {
      resizes.disconnect();
      chart.destroy();
    },
  };
}

function options(format, lines, when) {
  const axis = {
    stroke: () => themed("muted"),
    font: `11px ${themed("sans")}`,
    ticks: { show: false },
    grid: { stroke: () => themed("grid"), width: 1 },
  };
  const timeRange = (_, first, last) => {
    const end = last ?? Date.now();
    return [Math.min(Math.max(first ?? end, end - range), end - MINUTE / 2), end];
  };
  const showTime = ({ cursor, data }) => {
    when.textContent = data[0][cursor.idx] ? time(data[0][cursor.idx]) : "";
  };
  return {
    width: 300,
    height: HEIGHT,
    ms: 1,
    padding: [8, 6, 0, 0],
    cursor: { y: false, drag: { x: false }, sync: { key: "pool" } },
    hooks: { setCursor: [showTime] },
    scales: {
      x: { range: timeRange },
      y: { range: (_, __, max) => [0, roundUp(max ?? 0)] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 75,
        grid: { show: false },
        values: (chart, ticks) =>
          ticks.map((tick) => (fitsBeforeEdge(chart, tick) ? time(tick).slice(-8) : "")),
      },
      {
        ...axis,
        size: format === nanos ? 54 : 42,
        space: 26,
        incrs: STEPS,
        values: format === nanos ? timeLabels : (_, ticks) => ticks.map(compact),
      },
    ],
    series: [{}, ...lines.map((line) => series(line, format))],
  };
}

/** Returns a top for the scale that is on a grid line, with four steps at most. */
function roundUp(max) {
  const step = STEPS.find((step) => 4 * step >= max) ?? max;
  return Math.max(Math.ceil(max / step), 1) * step;
}

/** Without a time to draw, the top of the scale means nothing, and gets no label. */
function timeLabels({ data }, ticks) {
  const hasTimes = data.slice(1).some((line) => line.some((value) => value > 0));
  return ticks.map((tick) => (hasTimes || tick === 0 ? nanos(tick) : ""));
}

function fitsBeforeEdge(chart, tick) {
  return chart.valToPos(chart.scales.x.max, "x") - chart.valToPos(tick, "x") > 22;
}

function series({ label, colour, filled }, format) {
  return {
    label,
    width: 1.5,
    stroke: () => themed(colour),
    fill: filled ? () => `${themed(colour)}22` : undefined,
    points: { show: false, size: 4, fill: () => themed(colour), filter: lonePoints },
    // Away from the cursor, the legend shows the latest reading.
    value: (chart, value, line, index) => {
      const shown = index == null ? chart.data?.[line]?.at(-1) : value;
      return shown == null ? "–" : format(shown);
    },
  };
}

/** Returns the readings that have a gap on both sides, where a line would show nothing. */
function lonePoints({ data }, line) {
  const values = data[line];
  return [...values.keys()].filter(
    (i) => values[i] != null && values[i - 1] == null && values[i + 1] == null,
  );
}
