// Asks before a task is interrupted, and says what came of it.

import { request } from "./api.js";
import { h, setText } from "./dom.js";
import { age, time } from "./format.js";

/** `onSent` is called once the answer has come, or has failed to. */
export function interrupter(poolPath, onSent) {
  const outcome = h("p.outcome", { role: "status", tabindex: -1 });

  function say(text, tone = "") {
    setText(outcome, text);
    outcome.dataset.tone = tone;
  }

  async function send({ run, task, thread }) {
    const which = `“${task}” on ${thread}`;
    say(`Interrupting ${which}…`);
    // The task's row, which had the focus, is about to go.
    outcome.focus();
    try {
      const { interrupted } = await request(`${poolPath()}/interrupt`, { run });
      say(
        interrupted
          ? `Interrupted ${which} at ${time(Date.now())}. If it stays in the list, it has ignored that.`
          : `${which} had already ended. No other task was interrupted.`,
      );
    } catch ({ refused, message }) {
      if (refused) say(`Nothing was interrupted. ${message}`, "problem");
      else
        say(
          `${message} It is unknown whether ${which} was interrupted. Trying again can reach no other task.`,
          "doubt",
        );
    }
    onSent();
  }

  /** The dialog keeps the task as it was listed at that time, so no refresh changes its target. */
  function confirm(task, listedAt) {
    const answer = (yes) => (click) => {
      // A double click on the row's button may end on one of these.
      if (!dialog.open || click.detail > 1) return;
      dialog.close();
      if (yes) send(task);
    };
    const dialog = h(
      "dialog.card.confirm",
      { "aria-labelledby": "confirm-title", "aria-describedby": "confirm-task" },
      { onclose: () => dialog.remove() },
      h("h2", { id: "confirm-title" }, "Interrupt this task?"),
      h(
        "dl",
        { id: "confirm-task" },
        [h("dt", "Task"), h("dd", h("bdi", task.task))],
        [h("dt", "Thread"), h("dd", h("bdi", task.thread))],
        [h("dt", "Running for"), h("dd", `${age(task.ageMillis)}, at ${time(listedAt)}`)],
      ),
      h(
        "p.note",
        "The task may fail with its work half done, or ignore the interrupt. If it has ended by now, nothing happens. This is logged.",
      ),
      h(
        "div.choices",
        h("button", { type: "button", autofocus: "", onclick: answer(false) }, "Cancel"),
        h("button.danger", { type: "button", onclick: answer(true) }, "Interrupt"),
      ),
    );
    outcome.closest("main").append(dialog);
    dialog.showModal();
  }

  return { outcome, confirm };
}
