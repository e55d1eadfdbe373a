// The bar, the views and the keys.

import { Browser, flipsOf, resultsOf } from "./browser.js";
import { h } from "./dom.js";
import { healthView } from "./health.js";
import { overview, runName } from "./overview.js";
import { here, link } from "./place.js";

const KEYS = [
  ["j, k", "the next result, or the one before"],
  ["n, p", "the next that did not pass, or the one before"],
  ["g, G", "the first, or the last"],
  ["Space", "scroll the result; with Shift, back"],
  ["/", "search; put a phrase in quotes"],
  ["o, r, f", "overview, results, flips"],
  ["d", "dark or light"],
  ["?", "these keys"],
];

/** @type {ReportData} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");
const entries = { results: report.runs.map(resultsOf), flips: flipsOf(report) };
const [bar, stage] = [h("header", { class: "bar" }), h("main")];
const help = h(
  "dialog",
  {},
  h(
    "dl",
    {},
    KEYS.flatMap(([key, does]) => [h("dt", {}, key), h("dd", {}, does)]),
  ),
);

/** @type {Browser | undefined} */
let browser;

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** @type {(label: string, act: () => void) => HTMLElement} */
const button = (label, act) => Object.assign(h("button", {}, label), { onclick: act });

function render() {
  const place = here();
  const index = report.runs[Number(place.run)] ? Number(place.run) : 0;
  const run = report.runs[index];
  const suite = report.health?.suite ?? run?.record.suite;
  const base = { run: index ? String(index) : undefined };
  const views = [
    ...(report.health ? ["health"] : []),
    ...(run ? ["overview", "results"] : []),
    ...(report.comparison ? ["flips"] : []),
  ];
  const view =
    views.find((name) => name === place.view) ?? (place.case && run ? "results" : views[0]);

  const runs = h(
    "select",
    { "aria-label": "run" },
    report.runs.map((_, other) => h("option", { value: other }, runName(report, other))),
  );
  runs.value = String(index);
  runs.onchange = () => location.assign(link({ ...here(), run: runs.value }));
  const tabs = views.map((name) =>
    h(
      "a",
      { href: link({ ...base, view: name }), "aria-current": name === view ? "page" : undefined },
      name,
    ),
  );
  const chosen =
    report.runs.length < 2 ? h("span", { class: "dim" }, run?.name) : view === "flips" ? "" : runs;
  bar.replaceChildren(
    h("h1", {}, suite),
    chosen,
    h("nav", {}, tabs),
    button("Keys", () => help.showModal()),
    button("Theme", toggleTheme),
  );
  document.title = `${suite}: gradebox report`;

  if (report.health && view === "health") {
    browser = undefined;
    stage.replaceChildren(healthView(report.health));
    return;
  }
  if (!run) return;
  const listed = view === "flips" ? entries.flips : (entries.results[index] ?? []);
  browser = view === "overview" ? undefined : new Browser(report, run, listed, { ...place, view });
  stage.replaceChildren(browser?.element ?? overview(report, run, base));
  browser?.list.select(browser.list.selected);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement)
    return;
  if (event.target instanceof HTMLInputElement) {
    if (["Enter", "Escape", "ArrowDown"].includes(event.key)) browser?.list.element.focus();
    return;
  }
  const open = (/** @type {string} */ view) => () =>
    location.assign(link({ view, run: here().run }));
  const shown = browser;
  const step = (/** @type {number} */ by) => () => shown?.list.select(shown.list.selected + by);
  const isOnControl =
    event.target instanceof HTMLElement && event.target.matches("button, summary");
  /** @type {Record<string, (() => void) | false | undefined>} */
  const actions = {
    o: open("overview"),
    r: open("results"),
    f: report.comparison !== null && open("flips"),
    d: toggleTheme,
    "?": () => help.showModal(),
    ...(shown && {
      j: step(1),
      k: step(-1),
      ArrowDown: step(1),
      ArrowUp: step(-1),
      g: step(-Infinity),
      G: step(Infinity),
      n: () => shown.toNextMiss(1),
      p: () => shown.toNextMiss(-1),
      " ": !isOnControl && (() => shown.scroll(event.shiftKey ? -1 : 1)),
      "/": () => shown.search.select(),
    }),
  };
  const action = actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

help.onclick = () => help.close();
document.body.append(bar, stage, help);
addEventListener("hashchange", render);
addEventListener("keydown", onKey);
render();
