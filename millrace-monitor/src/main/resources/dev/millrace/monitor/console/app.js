// Chooses the page, and keeps it fresh. A page is {element, path(), update(data), close?()}.

import { ApiError, forgetToken, hasToken, request, setToken } from "./api.js";
import { h, keyedList, setText } from "./dom.js";
import { time } from "./format.js";
import { listPage } from "./list.js";
import { poolPage } from "./pool.js";

const REFRESH_MILLIS = 1000;

const [main, banner, connection, instance, pause] = [
  "main",
  "banner",
  "connection",
  "instance",
  "pause",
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
let lastAnswer = null;
let jvmStarted = null;

/** Counts refreshes, so that a late answer to an earlier one is ignored. */
let turn = 0;

function route() {
  // A fragment never reaches the server. Take it out of the address bar too.
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) {
    history.replaceState(null, "", "#/");
    setToken(new URLSearchParams(`t=${token.replace(/[+&]/g, encodeURIComponent)}`).get("t"));
  }
  const id = location.hash.match(/^#\/pools\/(\d{1,18})$/)?.[1];
  show(id ? poolPage(id, refresh) : listPage(refresh));
  setPaused(false);
}

function show(next) {
  page?.close?.();
  page = next;
  lastAnswer = null;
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
  const restarted = lastAnswer !== null && answer.jvmStarted !== jvmStarted;
  jvmStarted = answer.jvmStarted;
  if (restarted) {
    // The id on this page may now be another pool's.
    history.replaceState(null, "", "#/");
    route();
    return;
  }
  setText(instance, answer.instance);
  setConnection(paused ? "Paused" : "Live");
  showRefusals(answer.refusals);
  page.update(answer);
  if (lastAnswer === null) {
    main.classList.remove("loading");
    main.querySelector("h1").focus({ preventScroll: true });
  }
  lastAnswer = Date.now();
}

function showProblem({ status, message }) {
  if (status === 401) {
    show(signInPage(hasToken() ? message : ""));
    showRefusals([]);
    forgetToken();
    setConnection("Locked");
    main.querySelector("input").focus();
  } else if (status === 404 && lastAnswer === null) {
    show({ element: notice("No such pool", message, h("a", { href: "#/" }, "See all pools")) });
    setConnection("");
  } else if (status === 404) {
    clearTimeout(timer);
    setConnection("Ended", `This pool has ended. These figures are from ${time(lastAnswer)}.`);
  } else {
    const age = lastAnswer === null ? "" : ` These figures are from ${time(lastAnswer)}.`;
    setConnection("Disconnected", `${message}${age}${paused ? "" : " Trying again…"}`);
  }
}

function setConnection(state, problem = "") {
  setText(connection, state);
  connection.dataset.state = state.toLowerCase();
  setText(banner, problem);
  banner.hidden = !problem;
  main.classList.toggle("stale", Boolean(problem));
}

function setPaused(on) {
  paused = on;
  setText(pause, paused ? "Resume" : "Pause");
  refresh();
}

function notice(title, text, ...more) {
  return h("section.card.notice", h("h1", title), h("p", text), ...more);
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
document.addEventListener("visibilitychange", () => document.hidden || paused || refresh());
document.addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  if (event.key === "/" && search && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
route();
