// Chooses the page, and keeps it fresh. A page is {element, path?(), update?(data)}, and may have
// enter(), for when its first data is shown, leave(), before it or the tab goes, and close().

import { ApiError, forgetToken, hasToken, request, setToken } from "./api.js";
import { h, keyedList, setText, shareHeight } from "./dom.js";
import { time } from "./format.js";
import { listPage } from "./list.js";
import { poolPage } from "./pool.js";
import { isNewJvm, LOST, leftBehind } from "./restart.js";

const REFRESH_MILLIS = 1000;

const [main, banner, connection, instance, pause, restarted] = [
  "main",
  "banner",
  "connection",
  "instance",
  "pause",
  "restarted",
].map((id) => document.getElementById(id));

const showRefusals = keyedList(
  document.getElementById("refusals"),
  (notice) => `${notice.pool} ${notice.message}`,
  ({ pool: source, time: since, message }) => ({
    element: h("p", h("strong", `Source “${source}”, since ${time(since)}: `), message),
  }),
);

let page = null;
let timer = null;
let paused = false;

/** This page's last answer and its time, or null before the first. */
let last = null;

/** Counts refreshes, so that a late answer to an earlier one is ignored. */
let turn = 0;

function route() {
  // A fragment never reaches the server. Take it out of the address bar too.
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) {
    history.replaceState(null, "", "#/");
    setToken(new URLSearchParams(`t=${token.replace(/[+&]/g, encodeURIComponent)}`).get("t"));
  }
  const ref = location.hash.match(/^#\/pools\/([\da-f-]{1,40})$/)?.[1];
  show(ref ? poolPage(ref, refresh) : listPage(refresh));
  setPaused(false);
}

function show(next) {
  page?.leave?.();
  page?.close?.();
  page = next;
  last = null;
  pause.hidden = !page.path;
  main.classList.toggle("loading", Boolean(page.path));
  main.replaceChildren(page.element);
  scrollTo(0, 0);
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  if (!page.path) return;
  const answer = await request(page.path()).catch((error) => error);
  if (mine !== turn) return;
  if (!paused && !document.hidden) timer = setTimeout(refresh, REFRESH_MILLIS);
  if (answer instanceof ApiError) {
    showProblem(answer);
    return;
  }
  if (isNewJvm(answer.jvm)) announceRestart();
  setText(instance, answer.instance);
  setConnection(paused ? "Paused" : "Live");
  showRefusals(answer.refusals);
  page.update(answer);
  if (last === null) {
    main.classList.remove("loading");
    main.querySelector("h1").focus({ preventScroll: true });
    page.enter?.();
  }
  last = { answer, time: Date.now() };
}

function announceRestart() {
  const dismiss = h("button", { type: "button", onclick: () => restarted.replaceChildren() }, "OK");
  const text = `The JVM has restarted, as seen at ${time(Date.now())}. ${LOST}, and pools have new ids.`;
  restarted.replaceChildren(h("p", h("span", text), dismiss));
}

function showProblem({ status, message }) {
  if (status === 401) {
    show(signInPage(hasToken() ? message : ""));
    showRefusals([]);
    forgetToken();
    setConnection("Locked");
    main.querySelector("input").focus();
  } else if ((status === 404 || status === 410) && last === null) {
    const [title, text] =
      status === 404 ? ["No such pool", message] : ["The JVM has restarted", `${message} ${LOST}.`];
    show({ element: notice(title, text, h("a", { href: "#/" }, "See all pools")) });
    setConnection("");
    document.title = `${title} · Millrace`;
    main.querySelector("h1").focus();
  } else if (status === 410) {
    clearTimeout(timer);
    pause.hidden = true;
    showRefusals([]);
    setConnection("Restarted", ...leftBehind(last.answer, time(last.time)));
  } else if (status === 404) {
    // It goes on asking, because a pool often ends just before its JVM does.
    setConnection("Ended", `This pool has ended. These figures are from ${time(last.time)}.`);
  } else {
    const age = last === null ? "" : ` These figures are from ${time(last.time)}.`;
    setConnection("Disconnected", `${message}${age}${paused ? "" : " Trying again…"}`);
  }
}

function setConnection(state, ...problem) {
  setText(connection, state);
  connection.dataset.state = state.toLowerCase();
  const words = h("p", problem);
  // A screen reader would read out the same alert again.
  if (words.textContent !== banner.textContent) banner.replaceChildren(words);
  banner.hidden = problem.length === 0;
  main.classList.toggle("stale", problem.length > 0);
}

function setPaused(on) {
  paused = on;
  setText(pause, paused ? "Resume" : "Pause");
  refresh();
}

function notice(title, text, ...more) {
  return h("section.card.notice", h("h1", { tabindex: -1 }, title), h("p", text), ...more);
}

function signInPage(problem) {
  const input = h("input", { type: "password", autocomplete: "current-password", required: "" });
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(input.value);
    route();
  };
  document.title = "Sign in · Millrace";
  return {
    element: notice(
      "Sign in",
      "This console needs the token that it was started with.",
      h("form", { onsubmit }, h("label", "Token", input), h("button.primary", "Sign in")),
      h("p.problem", { role: "alert" }, problem),
    ),
  };
}

pause.addEventListener("click", () => setPaused(!paused));
addEventListener("hashchange", route);
addEventListener("pagehide", () => page.leave?.());
// The browser would scroll before the rows have arrived.
history.scrollRestoration = "manual";
shareHeight(banner, "--banner-height");
document.addEventListener("visibilitychange", () => document.hidden || paused || refresh());
document.addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  if (event.key === "/" && search && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
route();
