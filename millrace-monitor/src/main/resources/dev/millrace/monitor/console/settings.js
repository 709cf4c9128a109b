// A pool's settings and where each came from. They can be changed if the console has a token.

import { applyBar, NO_LIMIT } from "./apply.js";
import { card, h, keyedList, setText } from "./dom.js";

const isAlarm = ({ key }) => key.startsWith("alarms.");
const isLane = ({ key }) => key.startsWith("lanes.");

const ORIGINS = {
  default: () => "Default",
  code: () => "From the code",
  source: (name) => `From ${name}`,
  "source-defaults": (name) => `From the defaults of ${name}`,
  "by-hand": (name) => `By hand: ${name}`,
  unknown: () => "Origin unknown",
};

export function settingsCard(poolPath, refresh) {
  let writable = false;
  let settings = [];

  /** The lanes' settings seen so far. An unused lane is no longer reported once it has no limit. */
  const seen = new Map();

  const mode = h("span.muted");
  const general = h("div.fields");
  const [lanes, alarms] = [h("div.fields.in-fours"), h("div.fields.in-fours")];
  const laneSection = h("details", { open: "" }, h("summary", "Lane settings"), lanes);
  const [showGeneral, showLanes, showAlarms] = [general, lanes, alarms].map((parent) =>
    keyedList(parent, (setting) => `${setting.key} ${setting.editable}`, field),
  );
  const bar = applyBar(() => `${poolPath()}/settings`, show, refresh);
  const sections = h(
    "div.sections",
    { onfocusin: revealFocus, oninput: revealFocus },
    general,
    laneSection,
    h("details", h("summary", "Alarm settings"), alarms),
  );
  const form = h("form", { onsubmit: bar.submit }, sections, bar.element);

  /** The browser takes a field under the bar for visible. The bar also grows with its text. */
  function revealFocus() {
    const focused = sections.querySelector(":focus");
    (focused?.closest(".field") ?? focused)?.scrollIntoView({ block: "nearest" });
  }
  const barGrowth = new ResizeObserver(() => isOnScreen(form) && revealFocus());
  barGrowth.observe(bar.element);

  function field({ key, description, editable }) {
    let latest;
    const oninput = () => {
      bar.typed(key, control.value.trim(), latest.value);
      showOrigin();
    };
    const typing = { autocomplete: "off", autocapitalize: "off", spellcheck: false };
    const control = editable ? h("input", { name: key, oninput, ...typing }) : h("span.fixed");
    const from = h("span.note.origin");
    function showOrigin() {
      const { value, origin } = latest;
      const edited = bar.edits.has(key);
      control.classList.toggle("edited", edited);
      from.dataset.origin = origin.type;
      setText(from, `${edited ? `In force: ${value} · ` : ""}${ORIGINS[origin.type](origin.name)}`);
    }
    return {
      element: h(
        editable ? "label.field" : "div.field",
        h("code", key),
        control,
        from,
        h("span.note", description),
      ),
      update(setting) {
        latest = setting;
        if (!editable) setText(control, setting.value);
        else if (!bar.edits.has(key) && control.value !== setting.value)
          control.value = setting.value;
        showOrigin();
      },
    };
  }

  function show(inForce = settings) {
    settings = inForce;
    for (const setting of seen.values()) Object.assign(setting, NO_LIMIT);
    for (const setting of settings.filter(isLane)) seen.set(setting.key, { ...setting });
    const all = [...settings.filter((setting) => !isLane(setting)), ...seen.values()];
    const fields = all.map((setting) => ({ ...setting, editable: writable && setting.live }));
    showGeneral(fields.filter((setting) => !isAlarm(setting) && !isLane(setting)));
    showLanes(fields.filter(isLane));
    laneSection.hidden = !fields.some(isLane);
    showAlarms(fields.filter(isAlarm));
    bar.element.hidden = !writable;
    setText(
      mode,
      writable
        ? "An empty field withdraws a value set by hand"
        : "Read-only: the console has no token",
    );
  }

  return {
    element: card("Settings", mode, form),
    update(data) {
      writable = data.writable;
      bar.update(data.settings);
      show(data.settings);
    },
    close() {
      bar.close();
      barGrowth.disconnect();
    },
  };
}

function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return top < innerHeight && bottom > 0;
}
