// The tasks that a pool is running, with their stacks on request.

import { request } from "./api.js";
import { card, h, keyedList, setText, stackLines } from "./dom.js";
import { age, count, time } from "./format.js";
import { interrupter } from "./interrupt.js";

/** A younger task is likely to have ended before anybody has confirmed. */
const INTERRUPTIBLE_MILLIS = 1000;

export function runningCard(poolPath, refresh) {
  /** While stacks are shown the list stands still, so that they can be read. */
  let frozen = false;
  let latest = { total: 0, tasks: [] };
  let writable = false;

  const list = h("ol.events", { tabindex: 0, "aria-label": "Running tasks" });
  const note = h("p.note", { role: "status" });
  const rest = h("p.note");
  const empty = h("p.empty", "No task is running.");
  const toggle = h("button", { type: "button", onclick: () => (frozen ? thaw() : freeze()) });
  const interrupts = interrupter(poolPath, () => {
    thaw();
    refresh();
  });
  const element = card("Running tasks", toggle, interrupts.outcome, note, list, empty, rest);
  // A row is one run, so that its button never comes to mean another. An older Millrace has no ids.
  const showTasks = keyedList(list, (task) => task.run || task.position, item);

  function item() {
    let listed;
    const [since, name, thread, frames] = [h("span.lead"), h("bdi"), h("bdi"), h("pre")];
    const onclick = () => interrupts.confirm(listed, listed.at);
    const button = h("button.small", { type: "button", onclick }, "Interrupt…");
    const line = h("div.line", since, h("span.text", name), h("span.muted", thread), button);
    return {
      element: h("li", line, frames),
      update(task) {
        listed = task;
        setText(since, age(task.ageMillis));
        setText(name, task.task);
        setText(thread, task.thread);
        button.hidden = !writable || !task.run || task.ageMillis < INTERRUPTIBLE_MILLIS;
        button.ariaLabel = `Interrupt ${task.task} on ${task.thread}`;
        frames.replaceChildren(...stackLines(task.stack));
        frames.hidden = task.stack.length === 0;
      },
    };
  }

  function show({ total, tasks, at }) {
    showTasks(tasks.map((task, position) => ({ ...task, position, at })));
    element.classList.toggle("enlarged", frozen);
    list.hidden = total === 0;
    empty.hidden = total > 0;
    setText(toggle, frozen ? "Back to live" : "Show stacks");
    setText(rest, total > tasks.length ? `And ${count(total - tasks.length)} younger ones.` : "");
  }

  async function freeze() {
    try {
      const withStacks = await request(`${poolPath()}/stacks`);
      frozen = true;
      setText(note, `As they were at ${time(Date.now())}.`);
      show({ ...withStacks, at: Date.now() });
    } catch (error) {
      setText(note, error.message);
      refresh();
    }
  }

  function thaw() {
    frozen = false;
    setText(note, "");
    show(latest);
  }

  return {
    element,
    update(data) {
      latest = { ...data.running, at: Date.now() };
      writable = data.writable;
      if (!frozen) show(latest);
    },
  };
}
