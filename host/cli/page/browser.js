// The list of results with its filters, and the one that is being read.

import { STATUSES, count, h, own } from "./dom.js";
import { List } from "./list.js";
import { runName } from "./overview.js";
import { note } from "./place.js";
import { reading } from "./reading.js";

/** @type {(run: Run) => Entry[]} */
export const resultsOf = (run) =>
  run.results.map((attempt) => ({
    case: attempt.case,
    trial: attempt.trial,
    status: attempt.status,
    sides: [{ run, attempt }],
  }));

/**
 * For each flipped case, a trial that did not pass beside one that did.
 * @type {(report: ReportData) => Entry[]}
 */
export function flipsOf({ runs, comparison }) {
  const byCase = runs.map((run) => Map.groupBy(run.results, (attempt) => attempt.case));
  return (comparison?.flipped ?? []).flatMap(({ case: id, before, after }) => {
    const isGain = after > before;
    const sides = runs.flatMap((run, index) => {
      const attempts = byCase[index]?.get(id) ?? [];
      const isBetterSide = isGain === (index === 1);
      const attempt =
        attempts.find(({ status }) => (status === "pass") === isBetterSide) ?? attempts[0];
      return attempt ? [{ run, attempt }] : [];
    });
    return sides.length === 2
      ? [
          {
            case: id,
            trial: 0,
            status: isGain ? "pass" : "fail",
            label: isGain ? "gained" : "lost",
            sides,
          },
        ]
      : [];
  });
}

/** @type {(value: unknown) => string} */
const allText = (value) =>
  value && typeof value === "object"
    ? Object.values(value).map(allText).join("\n")
    : String(value ?? "");

/** @param {Entry} entry */
function wordsOf({ case: id, sides }) {
  const texts = sides.map(({ run, attempt: { output, transcript, failure, grades } }) => {
    const verdicts = Object.values(grades).map(({ reason, answer, error }) => [
      reason,
      answer,
      error,
    ]);
    return [own(run.cases, id), output, transcript, failure, verdicts];
  });
  return allText([id, texts]).toLowerCase();
}

/** @type {(place: Place) => (entry: Entry) => boolean} */
function filter({ status, tag, grader, q = "" }) {
  const terms = (q.toLowerCase().match(/"[^"]+"|[^\s"]+/g) ?? []).map((term) =>
    term.replaceAll('"', ""),
  );
  /** As `gradebox show` does: with a grader, its own status; and `error` finds one in any grade. */
  const hasStatus = (/** @type {Entry} */ entry) =>
    entry.sides.some(({ attempt: { grades } }) => {
      const grade = grader ? own(grades, grader) : undefined;
      if (grader && !grade) return false;
      if (grade && !entry.label) return !status || grade.status === status;
      return (
        !status ||
        entry.status === status ||
        (status === "error" && Object.values(grades).some(({ error }) => error))
      );
    });
  return (entry) =>
    hasStatus(entry) &&
    (!tag || entry.sides.some(({ run }) => own(run.cases, entry.case)?.tags.includes(tag))) &&
    terms.every((term) => (entry.words ??= wordsOf(entry)).includes(term));
}

export class Browser {
  #pane = h("div", { class: "reading", tabindex: 0 });
  #count = h("div", { class: "count dim", role: "status" });
  search = h("input", { type: "search", placeholder: "Search  ( / )", "aria-label": "Search" });
  list = new List((entry) => this.#open(entry));
  /** @type {Entry | undefined | null} */
  #opened = null;

  /**
   * @param {ReportData} report
   * @param {Run} run
   * @param {Entry[]} entries
   * @param {Place} place
   */
  constructor(report, run, entries, place) {
    this.report = report;
    this.entries = entries;
    this.place = place;
    const { tags, graders } = run.record.summary;
    const named = (/** @type {string[]} */ names) => names.map((name) => [name, name]);
    const statuses =
      place.view === "flips"
        ? [
            ["pass", "gained"],
            ["fail", "lost"],
          ]
        : named(STATUSES);
    this.search.value = place.q ?? "";
    this.search.oninput = () => this.#refine({ q: this.search.value });
    const choices = [
      this.#choice("status", statuses),
      this.#choice("grader", named(Object.keys(graders))),
      this.#choice("tag", named(Object.keys(tags))),
    ];
    const tools = h("div", { class: "tools" }, this.search, choices, this.#count);
    this.element = h(
      "div",
      { class: "browser" },
      h("nav", {}, tools, this.list.element),
      this.#pane,
    );
    this.#refine({});
  }

  /** @type {(key: "status" | "grader" | "tag", options: string[][]) => HTMLElement} */
  #choice(key, options) {
    const all = [["", `any ${key}`], ...options];
    const select = h(
      "select",
      { "aria-label": key },
      all.map(([value, text]) => h("option", { value }, text)),
    );
    select.value = this.place[key] ?? "";
    select.onchange = () => {
      this.#refine({ [key]: select.value });
      this.list.element.focus();
    };
    return select;
  }

  /** @param {Place} change */
  #refine(change) {
    const place = Object.assign(this.place, change);
    const shown = this.entries.filter(filter(place));
    this.#count.textContent = `${count(shown.length)} of ${count(this.entries.length)}`;
    const isIt = (/** @type {Entry} */ entry) =>
      entry.case === place.case && (!place.trial || entry.trial === Number(place.trial));
    this.list.show(shown, shown.findIndex(isIt));
  }

  /** @param {Entry | undefined} entry */
  #open(entry) {
    const { view, run } = Object.assign(this.place, {
      case: entry?.case,
      trial: entry && String(entry.trial),
    });
    note(this.place);
    if (entry === this.#opened) return;
    this.#opened = entry;
    const nameOf = (/** @type {Run} */ side) =>
      runName(this.report, this.report.runs.indexOf(side));
    this.#pane.replaceChildren(
      entry
        ? reading(entry, nameOf, { view, run })
        : h("p", { class: "dim" }, "No result matches."),
    );
    this.#pane.scrollTop = 0;
  }

  /** @param {1 | -1} step */
  toNextMiss(step) {
    for (let index = this.list.selected + step; this.list.entries[index]; index += step) {
      if (this.list.entries[index]?.status !== "pass") return this.list.select(index);
    }
  }

  /** @param {number} pages */
  scroll(pages) {
    this.#pane.scrollBy(0, pages * this.#pane.clientHeight * 0.85);
  }
}
