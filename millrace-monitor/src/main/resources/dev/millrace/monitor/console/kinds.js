// What fills a pool, and who sent it: each kind's and lane's share of the threads and the queue.

import { card, h, keyedList, meter, setText, stackLines } from "./dom.js";
import { compact, count, millis, nanos, percent, time } from "./format.js";

const FIRST_ROWS = 6;
const COLUMNS = ["Busy threads", "Queue", "Tasks/s", "Mean wait", "Mean run", "Failed/min"];

/** A scan that is older than this is one of a long queue, and the card says so. */
const STALE_MILLIS = 3000;

export function kindsCard() {
  let all = false;
  let latest;
  let shown = [];

  /** The names whose stacks are open. They are being read, so the rows keep their places. */
  const opened = new Set();

  const note = h("span.muted");
  const columns = [h("th", "Kind or lane"), COLUMNS.map((name) => h("th.number", name))];
  const table = h("table.kinds", { "aria-label": "Kinds and lanes" });
  // Each kind is a group of rows: its figures, and under them its submitter's stack.
  table.append(h("thead", h("tr", ...columns)));
  const showRows = keyedList(table, (kind) => kind.key, row);
  const empty = h("p.empty", "No task has been seen yet.");
  const tally = h("span");
  const more = h("button", { type: "button", onclick: toggleAll });
  const footer = h("footer", tally, more);
  const element = card("Kinds and lanes", note, table, empty, footer);
  element.classList.add("kinds-card");

  function toggleAll() {
    all = !all;
    show();
    more.scrollIntoView({ block: "nearest" });
  }

  /** Returns the rows to show: the first few, or with a stack open, those that are there. */
  function choose(rows) {
    const wanted = all ? rows : rows.slice(0, FIRST_ROWS);
    if (opened.size === 0) return wanted;
    const byKey = new Map(rows.map((kind) => [kind.key, kind]));
    const staying = shown
      .filter(({ key }, i) => opened.has(key) || (byKey.has(key) && (all || i < FIRST_ROWS)))
      .map((kind) => byKey.get(kind.key) ?? { key: kind.key, running: 0, queued: 0 });
    const keys = new Set(staying.map((kind) => kind.key));
    return [...staying, ...wanted.filter((kind) => !keys.has(kind.key))];
  }

  function show() {
    const { rows, windowMillis, ageMillis } = latest;
    shown = choose(rows);
    showRows(shown);
    table.hidden = shown.length === 0;
    empty.hidden = shown.length > 0;
    footer.hidden = rows.length <= FIRST_ROWS;
    setText(tally, all ? "" : `The fullest ${count(FIRST_ROWS)} of ${count(rows.length)}.`);
    setText(more, all ? "Show fewer" : `Show all ${count(rows.length)}`);
    const notes = [
      opened.size > 0 && "Order held while a stack is open",
      ageMillis >= STALE_MILLIS && `Counted ${millis(ageMillis)} ago`,
      windowMillis >= 1000 && `Rates and times of the last ${Math.round(windowMillis / 1000)} s`,
    ];
    setText(note, notes.filter(Boolean).join(" · "));
  }

  function row({ key, name, lane }) {
    let sample;
    const held = h("span.badge", { "data-health": "warning" }, "Held back");
    const site = h("span");
    const toggle = h("button.site", { type: "button", "aria-expanded": false, onclick }, site);
    const unknown = h("span.note");
    const cells = COLUMNS.map((label) => h("td.number", { "data-label": label }));
    const [threads, queue] = cells.slice(0, 2).map(shareIn);
    const [rate, wait, run, failed] = cells.slice(2);
    const [taken, frames] = [h("p.note"), h("pre", { tabindex: 0, role: "group" })];
    frames.ariaLabel = `A stack that submitted ${name}`;
    const details = h("tr.submitter", { hidden: "" });
    details.append(h("td", { colspan: COLUMNS.length + 1 }, taken, frames));
    const title = h("div.kind", h("bdi", { title: name }, name), lane ? h("span.id", "lane") : "");
    title.append(held);
    const heading = h("th", { scope: "row" }, title, toggle, unknown);
    const element = h("tbody", h("tr", heading, cells), details);

    function onclick() {
      const open = !opened.delete(key);
      if (open) opened.add(key);
      toggle.ariaExpanded = String(open);
      details.hidden = !open;
      // Filled once, so that a newer sample does not replace what is being selected.
      frames.replaceChildren(...(open ? stackLines(sample.submitter, sample.site) : []));
      setText(taken, `One recent submitter's stack, as it was known at ${time(Date.now())}.`);
      show();
    }

    function update(kind) {
      if (!opened.has(key)) {
        sample = kind;
        toggle.hidden = kind.submitter.length === 0;
        setText(site, `from ${kind.site ? shortFrame(kind.site) : "the JDK or a framework"}`);
        setText(unknown, toggle.hidden ? "No submitter has been sampled" : "");
      }
      element.classList.toggle("culprit", Boolean(kind.culprit));
      held.hidden = !kind.heldBack;
      threads(kind.running, latest.running);
      queue(kind.queued, latest.queued);
      setText(rate, compact(kind.completedPerSecond));
      setText(wait, nanos(kind.meanWaitNanos));
      setText(run, nanos(kind.meanRunNanos));
      setText(failed, count(kind.failed));
      failed.classList.toggle("problem", kind.failed > 0);
    }
    return { element, update };
  }

  return {
    element,
    update({ kinds }) {
      latest = kinds;
      show();
    },
  };
}

/** Returns com.shop.Orders.bill(Orders.java:7) without its package. */
const shortFrame = (frame) => frame.replace(/^[^(]*\.(?=[^.(]+\.[^.(]+\()/, "");

function shareIn(cell) {
  const [figure, share, bar] = [h("span"), h("span.muted.share"), meter()];
  cell.append(figure, " ", share, bar.element);
  return (part, total) => {
    setText(figure, count(part));
    setText(share, part > 0 ? percent(part / total) : "");
    bar.update(part > 0 ? part / total : 0);
  };
}
