// What has happened to a pool, newest first: sizing decisions, failures and alarms.

import { card, h, keyedList, setText, stackLines } from "./dom.js";
import { count, plural, time } from "./format.js";

const WORK = {
  "cpu-bound": "Its tasks mostly compute.",
  "wait-bound": "Its tasks mostly wait.",
  mixed: "Its tasks both compute and wait.",
};

const FAILURE = {
  "queue-timeout": "waited too long",
  "run-timeout": "ran too long",
  "periodic-stopped": "will not run again",
};

function eventList(label, whenEmpty, keyOf, render) {
  const list = h("ol.events", { tabindex: 0, "aria-label": label });
  const empty = h("p.empty", whenEmpty);
  const show = keyedList(list, keyOf, (event) => ({ element: h("li", render(event)) }));
  return {
    elements: [list, empty],
    update(events) {
      list.hidden = events.length === 0;
      empty.hidden = events.length > 0 || !whenEmpty;
      // An entry that is open is being read: a storm must not push it out of the list.
      if (!list.querySelector("details[open]")) show([...events].reverse());
    },
  };
}

export function sizingCard() {
  const [mode, advice, work] = [h("span.muted"), h("p.advice"), h("p.note")];
  const decisions = eventList(
    "Sizing decisions",
    "",
    (decision) => decision.time,
    ({ time: when, from, to, explanation }) =>
      h(
        "div.line",
        h("span.lead", time(when)),
        h("span.text", explanation),
        h("span.muted", from === to ? count(to) : `${count(from)} → ${count(to)}`),
      ),
  );
  return {
    element: card("Sizing advice", mode, advice, work, decisions.elements),
    update({ advice: data }) {
      setText(mode, data.selfSizing ? `Self-sizing, limit ${count(data.limit)}` : "Sized by hand");
      setText(advice, data.explanation);
      setText(
        work,
        `Recommended: ${plural(data.recommendedThreads, "thread")}. ${WORK[data.work] ?? ""}`,
      );
      decisions.update(data.decisions);
    },
  };
}

export function failuresCard() {
  const note = h("span.muted");
  const failures = eventList(
    "Recent failures",
    "No failure has been seen.",
    (failure) => failure.serial,
    ({ time: when, kind, task, trace }) => {
      const about = h("span.note", kind in FAILURE ? `${task} · ${FAILURE[kind]}` : task);
      const lines = trace.split("\n");
      const summary = h(
        "summary.line",
        h("span.lead", time(when)),
        h("span.text", lines[0], about),
      );
      return h("details", summary, h("pre", stackLines(lines)));
    },
  );
  const element = card("Recent failures", note, failures.elements);
  return {
    element,
    update({ failures: examples, pool: { stats } }) {
      failures.update(examples);
      const some = stats.failed > examples.length;
      const share = some ? `${count(examples.length)} of ${count(stats.failed)}` : "";
      setText(note, element.querySelector("details[open]") ? "Held while one is open" : share);
    },
  };
}

export function alarmsCard() {
  const alarms = eventList(
    "Recent alarms",
    "No alarm has been raised.",
    (alarm) => `${alarm.time} ${alarm.kind} ${alarm.state}`,
    ({ time: when, kind, state, message }) =>
      h(
        "div.line",
        h("span.lead", time(when)),
        h("span.text", h("strong", kind), " ", h(`span.${state}`, state), h("span.note", message)),
      ),
  );
  return {
    element: card("Recent alarms", "", alarms.elements),
    update: (data) => alarms.update(data.alarms),
  };
}
