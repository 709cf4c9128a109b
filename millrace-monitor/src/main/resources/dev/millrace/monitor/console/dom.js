// Builds the page. Text only ever becomes a text node, so nothing that a pool reports is markup.

/** Returns an element: h("td.number", {title: "..."}, "text", child). */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  for (const item of content.flat()) {
    if (item?.constructor !== Object) {
      element.append(...(typeof item === "string" ? textNodes(element, item) : [item]));
      continue;
    }
    for (const [name, value] of Object.entries(item)) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else element.setAttribute(name, value);
    }
  }
  return element;
}

const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;
const RTL =
  "\\u0590-\\u08ff\\u200f\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u{10800}-\\u{10fff}\\u{1e800}-\\u{1efff}";
const RTL_PHRASE = new RegExp(`([${RTL}](?:[ \\d_-]*[${RTL}])*)`, "u");

const withoutControls = (text) => text.replace(DIRECTION_CONTROLS, "\ufffd");

/**
 * Keeps a user's text from reordering what stands beside it, as a right-to-left name does with a
 * number. A name on its own belongs in a bdi; in any other text, each such phrase gets one.
 */
function textNodes(parent, text) {
  const safe = withoutControls(text);
  if (parent.localName === "bdi") return [safe];
  return safe.split(RTL_PHRASE).map((part, i) => (i % 2 ? h("bdi", part) : part));
}

/** Leaves equal text alone, so that a selection outlives a refresh. */
export function setText(element, text) {
  if (element.textContent === withoutControls(text)) return;
  element.replaceChildren(...textNodes(element, text).filter(Boolean));
}

/**
 * Returns a function that shows a list of items after what the parent holds now. An item keeps its
 * element, and so its focus and open state, from one refresh to the next. `build` returns
 * {element, update?}.
 */
export function keyedList(parent, keyOf, build) {
  const offset = parent.children.length;
  let views = new Map();
  return (items) => {
    const focused = document.activeElement;
    const hadFocus = parent.contains(focused);
    const next = new Map(items.map((item) => [keyOf(item), views.get(keyOf(item)) ?? build(item)]));
    for (const [key, view] of views) {
      if (!next.has(key)) view.element.remove();
    }
    views = next;
    [...next.values()].forEach(({ element }, index) => {
      const there = parent.children[offset + index] ?? null;
      if (there !== element) parent.insertBefore(element, there);
    });
    for (const item of items) next.get(keyOf(item)).update?.(item);
    if (hadFocus && focused !== document.activeElement) {
      (focused.isConnected ? focused : parent).focus({ preventScroll: true });
    }
  };
}

/**
 * Keeps the height of a bar that sticks to the window's edge in a CSS property, so that what is
 * scrolled into view stays clear of it. Returns a function that stops this.
 */
export function shareHeight(bar, property) {
  const share = () => document.documentElement.style.setProperty(property, `${bar.offsetHeight}px`);
  const resizes = new ResizeObserver(share);
  resizes.observe(bar);
  return () => resizes.disconnect();
}

/** Returns a section with a heading, and room beside it for a note or a button. */
export function card(title, aside, ...body) {
  return h("section.card", h("header", h("h2", title), aside), ...body);
}

const PLUMBING = /^\s*(at )?(java|jdk|sun|dev\.millrace\.(engine|task|internal))\..*\(.*\)$/;

/** Returns the lines of a stack, with `site` in bold, and the JDK's and the pool's dimmed. */
export const stackLines = (lines, site) =>
  lines.map((line) =>
    h(PLUMBING.test(line) ? "span.muted" : "span", line === site ? h("strong", line) : line),
  );

/** Returns a label for a state of health, which has a shape and a word as well as a colour. */
export function healthBadge() {
  const element = h("span.badge");
  const update = (health) => {
    element.dataset.health = health;
    setText(element, health[0].toUpperCase() + health.slice(1).replace("-", " "));
  };
  return { element, update };
}

/** Returns a thin bar that repeats a figure as a share of its limit. */
export function meter() {
  const fill = h("span");
  const element = h("span.meter", { "aria-hidden": "true" }, fill);
  const update = (share) => {
    element.classList.toggle("unbounded", share === null);
    element.classList.toggle("high", share >= 0.8);
    fill.style.width = `${Math.min(share, 1) * 100}%`;
  };
  return { element, update };
}
