// The tasks that a pool is running, with their stacks on request.

import { request } from "./api.js";
import { card, h, keyedList, setText, stackLines } from "./dom.js";
import { count, millis, time } from "./format.js";

export function runningCard(id) {
  /** While stacks are shown the list stands still, so that they can be read. */
  let frozen = false;
  let latest = { total: 0, tasks: [] };

  const list = h("ol.events", { tabindex: 0, "aria-label": "Running tasks" });
  const note = h("p.note", { role: "status" });
  const rest = h("p.note");
  const empty = h("p.empty", "No task is running.");
  const toggle = h("button", { type: "button", onclick: () => (frozen ? thaw() : freeze()) });
  const element = card("Running tasks", toggle, note, list, empty, rest);
  const showTasks = keyedList(list, (task) => task.position, item);

  function show({ total, tasks }) {
    showTasks(tasks.map((task, position) => ({ ...task, position })));
    element.classList.toggle("enlarged", frozen);
    list.hidden = total === 0;
    empty.hidden = total > 0;
    setText(toggle, frozen ? "Back to live" : "Show stacks");
    setText(rest, total > tasks.length ? `And ${count(total - tasks.length)} younger ones.` : "");
  }

  async function freeze() {
    try {
      const withStacks = await request(`pools/${id}/stacks`);
      frozen = true;
      setText(note, `As they were at ${time(Date.now())}.`);
      show(withStacks);
    } catch (error) {
      setText(note, error.message);
    }
  }

  function thaw() {
    frozen = false;
    setText(note, "");
    show(latest);
  }

  return {
    element,
    update({ running }) {
      latest = running;
      if (!frozen) show(running);
    },
  };
}

function item() {
  const [age, name, where, frames] = [h("span.lead"), h("span.text"), h("span.muted"), h("pre")];
  return {
    element: h("li", h("div.line", age, name, where), frames),
    update({ task, thread, ageMillis, stack }) {
      // A pool knows a task's age only to about 50 ms.
      setText(age, ageMillis < 100 ? "< 0.1 s" : millis(ageMillis));
      setText(name, task);
      setText(where, thread);
      frames.replaceChildren(...stackLines(stack));
      frames.hidden = stack.length === 0;
    },
  };
}
