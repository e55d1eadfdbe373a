// What `gradebox health` found.

import { curves, pairedBars } from "./charts.js";
import { badge, count, h } from "./dom.js";
import { legend, panel } from "./overview.js";

const MOST_LISTED = 100;
const MOST_REGIONS = 12;

/** @type {Record<Sign["state"], [Status, string]>} */
const STATES = {
  quiet: ["pass", "Healthy, in all that is watched."],
  unknown: ["abstain", "Nothing fired, but some of it is unclear, or has too little data."],
  fired: ["fail", "The score may no longer mean what it meant."],
};

/** @param {Health} health */
export function healthView(health) {
  const channels = Object.entries(health.channels);
  return h(
    "div",
    { class: "overview" },
    panel(STATES[health.state][1], signs([...health.wires, ...health.monitors])),
    h(
      "div",
      { class: "pair" },
      channels.length > 0 && plot("Channels, by exposure", channels),
      health.runs.length > 1 && plot("Pass rate, run by run", [["pass rate", health.runs]]),
      health.drift &&
        panel(
          "Where inputs are",
          pairedBars(
            "The shares of production and of the suite",
            health.drift.regions
              .slice(0, MOST_REGIONS)
              .map(({ name, production, suite }) => [name, production, suite]),
          ),
          legend(["production", "the suite"]),
        ),
    ),
    factPanel("Cases to decide on", [
      ["to graduate", someOf(health.cases.graduate)],
      ["telling no systems apart", someOf(health.cases.idle)],
      ["never passed", someOf(health.cases.never_passed)],
    ]),
    factPanel("Not looked at", [
      ...Object.entries(health.unwatched).map(([name, needs]) => [name, `needs ${needs}`]),
      ["runs", health.left_out.slice(0, MOST_LISTED).join("\n")],
    ]),
  );
}

/** @type {(ids: string[]) => string} */
const someOf = (ids) =>
  ids.slice(0, MOST_LISTED).join(", ") +
  (ids.length > MOST_LISTED ? ` and ${count(ids.length - MOST_LISTED)} more` : "");

/** @param {Sign[]} all */
function signs(all) {
  const row = (/** @type {Sign} */ { name, state, slice, message, owner, response }) => [
    badge(STATES[state][0], state),
    h("strong", {}, name, slice && ` of ${slice}`),
    h("span", {}, message, state === "fired" && owner && h("p", {}, `→ ${owner}: ${response}`)),
  ];
  return h("div", { class: "signs" }, all.flatMap(row));
}

/** @type {(title: string, lines: [string, Plotted[]][]) => HTMLElement} */
function plot(title, lines) {
  const series = lines.map(([name, points]) => ({
    name,
    points: points.map(({ at, score, interval }) => ({ x: at, y: score, interval })),
  }));
  return panel(title, curves(title, series), legend(lines.map(([name]) => name)));
}

/** @type {(title: string, pairs: string[][]) => HTMLElement | false} */
function factPanel(title, pairs) {
  const rows = pairs
    .filter(([, text]) => text)
    .flatMap(([name, text]) => [h("dt", {}, name), h("dd", {}, text)]);
  return rows.length > 0 && panel(title, h("dl", {}, rows));
}
