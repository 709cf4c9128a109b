// A pool's settings, which can be changed if the console has a token.

import { request } from "./api.js";
import { card, h, keyedList, setText } from "./dom.js";

const isAlarm = ({ key }) => key.startsWith("alarms.");
const isLane = ({ key }) => key.startsWith("lanes.");

export function settingsCard(id, refresh) {
  /** What has been typed and not yet applied, by key. A refresh leaves these fields alone. */
  const edits = new Map();
  let latest = null;

  /** The lanes' settings seen so far. An unused lane is no longer reported once it has no limit. */
  const seen = new Map();

  const mode = h("span.muted");
  const general = h("div.fields");
  const [lanes, alarms] = [h("div.fields.in-fours"), h("div.fields.in-fours")];
  const laneSection = h("details", { open: "" }, h("summary", "Lane settings"), lanes);
  const [showGeneral, showLanes, showAlarms] = [general, lanes, alarms].map((parent) =>
    keyedList(parent, (setting) => `${setting.key} ${setting.editable}`, field),
  );
  const outcome = h("p.outcome", { role: "status" });
  const apply = h("button.primary", "Apply");
  const discard = h("button", { type: "button", onclick: () => finish("", false) }, "Discard");
  const actions = h("div.actions", apply, discard, outcome);
  const form = h(
    "form",
    { onsubmit: submit },
    general,
    laneSection,
    h("details", h("summary", "Alarm settings"), alarms),
    actions,
  );

  function field({ key, description, editable }) {
    let current = "";
    const oninput = () => {
      if (control.value.trim() === current) edits.delete(key);
      else edits.set(key, control.value.trim());
      markEdits();
    };
    const typing = { autocomplete: "off", autocapitalize: "off", spellcheck: false };
    const control = editable ? h("input", { name: key, oninput, ...typing }) : h("span.fixed");
    return {
      element: h(
        editable ? "label.field" : "div.field",
        h("code", key),
        control,
        h("span.note", description),
      ),
      update({ value }) {
        current = value;
        if (!editable) setText(control, value);
        else if (!edits.has(key) && control.value !== value) control.value = value;
      },
    };
  }

  function markEdits() {
    for (const input of form.querySelectorAll("input")) {
      input.classList.toggle("edited", edits.has(input.name));
    }
    actions.classList.toggle("pending", edits.size > 0);
    apply.disabled = discard.disabled = edits.size === 0;
  }

  function show() {
    const { writable, settings } = latest;
    for (const setting of seen.values()) setting.value = "none";
    for (const setting of settings.filter(isLane)) seen.set(setting.key, { ...setting });
    const all = [...settings.filter((setting) => !isLane(setting)), ...seen.values()];
    const fields = all.map((setting) => ({ ...setting, editable: writable && setting.live }));
    showGeneral(fields.filter((setting) => !isAlarm(setting) && !isLane(setting)));
    showLanes(fields.filter(isLane));
    laneSection.hidden = !fields.some(isLane);
    showAlarms(fields.filter(isAlarm));
    actions.hidden = !writable;
    setText(
      mode,
      writable
        ? "An empty field withdraws a value set by hand"
        : "Read-only: the console has no token",
    );
    markEdits();
  }

  async function submit(event) {
    event.preventDefault();
    try {
      const { changes } = await request(`pools/${id}/settings`, Object.fromEntries(edits));
      const list = changes.map(({ key, from, to }) => `${key} from ${from} to ${to}`).join(", ");
      finish(list ? `Changed ${list}.` : "Nothing changed.", false);
      refresh();
    } catch ({ status, message }) {
      const unsure = "There was no answer, so the change may or may not have been made.";
      finish(status ? `Nothing changed. ${message}` : unsure, true);
    }
  }

  function finish(message, failed) {
    if (!failed) edits.clear();
    setText(outcome, message);
    outcome.classList.toggle("problem", failed);
    show();
  }

  return {
    element: card("Settings", mode, form),
    update(data) {
      latest = data;
      show();
    },
  };
}
