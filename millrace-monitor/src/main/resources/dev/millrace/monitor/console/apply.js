// The bar under the settings. It holds what has been typed, sends it, and says what came of it.

import { request } from "./api.js";
import { h, setText, shareHeight } from "./dom.js";
import { time } from "./format.js";

/** `redraw` gets the settings in force if an answer has them. `refresh` reads the pool again. */
export function applyBar(path, redraw, refresh) {
  /** What has been typed and not yet applied, by key. A refresh leaves these fields alone. */
  const edits = new Map();
  let sending = false;

  /** The last Apply, as {sent, why}, if it is not known whether it took effect. */
  let doubt = null;

  const outcome = h("p.outcome", { role: "status", tabindex: 0 });
  const apply = h("button.primary", "Apply");
  const discard = h("button", { type: "button", onclick: discardEdits }, "Discard");
  const element = h("div.actions", apply, discard, outcome);

  function say(text, tone = "") {
    setText(outcome, text);
    outcome.dataset.tone = tone;
    outcome.tabIndex = text ? 0 : -1;
    enable();
  }

  function enable() {
    // A button that is really disabled would lose the focus.
    apply.ariaDisabled = discard.ariaDisabled = String(sending || edits.size === 0);
    element.classList.toggle("pending", edits.size > 0 || outcome.textContent !== "");
  }

  function discardEdits() {
    if (sending || edits.size === 0) return;
    edits.clear();
    if (!doubt) say("");
    enable();
    redraw();
  }

  /** Forgets the edits that were sent and pass the test, but none that was typed since. */
  function settle(sent, isDone) {
    for (const [key, value] of sent) {
      if (edits.get(key) === value && isDone(key, value)) edits.delete(key);
    }
  }

  async function submit(event) {
    event.preventDefault();
    if (sending || edits.size === 0) return;
    const sent = new Map(edits);
    sending = true;
    doubt = null;
    say("Applying…");
    try {
      const { changes, settings } = await request(path(), Object.fromEntries(sent));
      const list = changes.map(({ key, from, to }) => `${key} from ${from} to ${to}`).join(", ");
      // A proxy may have sent the request twice, so no change now does not mean no change at all.
      say(list ? `Changed ${list}.` : `Already in force: ${inForce(sent, settings)}.`);
      settle(sent, () => true);
      redraw(settings);
    } catch ({ refused, message }) {
      if (!refused) doubt = { sent, why: `${message} It is unknown whether the change was made.` };
      if (refused) say(`Nothing changed. ${message}`, "problem");
      else say(`${doubt.why} What is in force has not been read yet.`, "doubt");
    }
    sending = false;
    enable();
    refresh();
  }

  say("");
  return {
    element,
    edits,
    submit,
    close: shareHeight(element, "--actions-height"),
    typed(key, text, current) {
      // During an Apply the value in force is about to change, so typing the old one is an edit.
      if (text === current && !sending) edits.delete(key);
      else edits.set(key, text);
      enable();
    },
    /** Takes each fresh reading. A lost request may yet arrive, so the verdict follows them. */
    update(settings) {
      if (!doubt) return;
      const values = inForce(doubt.sent, settings);
      if (values !== doubt.values) {
        doubt.values = values;
        say(`${doubt.why} In force at ${time(Date.now())}: ${values}.`, "doubt");
      }
      settle(doubt.sent, (key, value) => {
        const setting = find(key, settings);
        return value === "" ? setting.origin.type !== "by-hand" : setting.value === value;
      });
      enable();
    },
  };
}

/** A lane that is unused and has no limit is not reported. */
export const NO_LIMIT = { value: "none", origin: { type: "default" } };

const find = (key, settings) => settings.find((setting) => setting.key === key) ?? NO_LIMIT;

const inForce = (sent, settings) =>
  [...sent.keys()].map((key) => `${key} is ${find(key, settings).value}`).join(", ");
