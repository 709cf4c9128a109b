// The list of pools: those in trouble, then those at work, then the idle ones.

import { h, healthBadge, keyedList, meter, setText } from "./dom.js";
import { compact, count, nanos, ofLimit, plural, reasonsOf } from "./format.js";

const PAGE_SIZE = 100;
const FIGURES = ["Busy threads", "Queue", "Tasks/s", "Wait p99", "Run p99"];

const PLACE = `millrace-list ${location.pathname}`;
const TOP = { filter: "", limit: PAGE_SIZE, scroll: 0, opened: null };

/** The list's place outlives the page and a reload, so that the way back leads to the same rows. */
const lastPlace = () => JSON.parse(sessionStorage.getItem(PLACE)) ?? TOP;
const remember = (place) => sessionStorage.setItem(PLACE, JSON.stringify(place));

/** Has the list open next with this filter. */
export const filterList = (filter) => remember({ ...TOP, filter });

export function listPage(refresh) {
  const place = lastPlace();
  let { filter, limit } = place;
  let entered = false;
  const filterBy = (text) => {
    filter = text.trim();
    limit = PAGE_SIZE;
    refresh();
  };
  const unfold = (name) => {
    search.value = name;
    search.focus();
    filterBy(name);
  };
  const headline = h("p.headline");
  const search = h("input", {
    type: "search",
    placeholder: "Filter by name  ( / )",
    "aria-label": "Filter by name",
    value: filter,
    oninput: () => filterBy(search.value),
  });
  const showMore = () => {
    limit += PAGE_SIZE;
    refresh();
  };
  const rows = h("tbody");
  const showRows = keyedList(
    rows,
    (pool) => pool.ref,
    (pool) => row(pool, unfold),
  );
  const columns = [h("th", "Health"), h("th", "Pool"), FIGURES.map((name) => h("th.number", name))];
  const table = h("table.pools", h("thead", h("tr", ...columns)), rows);
  const empty = h("p.empty");
  const shown = h("span");
  const more = h("footer", shown, h("button", { type: "button", onclick: showMore }, "Show more"));

  return {
    element: h(
      "div",
      h("div.title", h("div", h("h1", { tabindex: -1 }, "Pools"), headline), search),
      h("div.card.flush", table, empty, more),
    ),
    path: () => `pools?${new URLSearchParams({ name: filter, limit, fold: !filter })}`,
    /** Goes back to where the operator was, once the rows are there. */
    enter() {
      entered = true;
      scrollTo(0, place.scroll);
      const links = [...rows.querySelectorAll("a")];
      links.find((link) => link.hash === place.opened)?.focus({ preventScroll: true });
    },
    leave() {
      if (entered) remember({ filter, limit, scroll: scrollY, opened: location.hash });
    },
    update({ total, matching, counts, pools }) {
      const troubled = counts.critical + counts.warning;
      document.title = `${troubled ? `(${troubled}) ` : ""}Pools · Millrace`;
      setText(headline, summary(total, counts));
      showRows(pools);
      table.hidden = matching === 0;
      empty.hidden = matching > 0;
      setText(
        empty,
        total === 0
          ? "This JVM has no Millrace pool yet. Each one appears here as soon as it is made, and a JDK pool as soon as it is watched."
          : `No pool has “${filter}” in its name.`,
      );
      const listed = pools.reduce((sum, pool) => sum + pool.standsFor, 0);
      more.hidden = listed === matching;
      setText(shown, `Showing ${count(listed)} of ${count(matching)}, worst first.`);
    },
  };
}

function summary(total, { critical, warning, "no-alarm": unsure, healthy }) {
  if (total === 0) return "No pools.";
  if (healthy === total) return `${plural(total, "pool")}, none in trouble.`;
  const parts = [
    critical && `${count(critical)} critical`,
    warning && `${count(warning)} with a warning`,
    unsure && `${count(unsure)} with no alarm`,
    healthy && `${count(healthy)} healthy`,
  ];
  return `${plural(total, "pool")}: ${parts.filter(Boolean).join(", ")}.`;
}

function row({ id, ref, name, scheduler, watched }, unfold) {
  const badge = healthBadge();
  const why = h("div.why");
  const [threads, queue, rate, wait, run] = FIGURES.map((label) =>
    h("td.number", { "data-label": label }),
  );
  const showThreads = gauge(threads);
  const showQueue = gauge(queue);
  const link = h("a", { href: `#/pools/${ref}` }, h("bdi", name));
  const twins = h("button.small.twins", { type: "button", onclick: () => unfold(name) });
  const tags = [`#${id}`, watched && "watched", scheduler && "scheduler"].filter(Boolean);
  const element = h(
    "tr",
    h("td.health", badge.element),
    h("td.name", link, h("span.id", tags.join(" · ")), twins, why),
    [threads, queue, rate, wait, run],
  );
  const update = (pool) => {
    const { health, stats, reading } = pool;
    element.dataset.health = health;
    badge.update(health);
    twins.hidden = pool.standsFor === 1;
    setText(twins, `${count(pool.standsFor - 1)} more idle with this name`);
    const reasons = reasonsOf(pool).map((reason) => reason.text);
    setText(why, reasons.join(" "));
    showThreads(ofLimit(stats.activeThreads, pool.reachableThreads));
    showQueue(ofLimit(stats.queued, stats.queueCapacity));
    setText(rate, compact(reading?.completedPerSecond));
    setText(wait, nanos(reading?.waited?.p99Nanos));
    setText(run, nanos(reading?.ran?.p99Nanos));
  };
  return { element, update };
}

function gauge(cell) {
  const [figure, bound, bar] = [h("span"), h("span.muted"), meter()];
  cell.append(figure, bound, bar.element);
  return ({ value, limit, share }) => {
    setText(figure, value);
    setText(bound, limit);
    bar.update(share);
  };
}
