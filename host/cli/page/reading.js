// One result: what was said, beside what the graders made of it.

import { badge, count, explanation, h, own } from "./dom.js";
import { link } from "./place.js";
import { conversation, folded, prose } from "./transcript.js";

/** @type {(title: string, content: Node) => HTMLElement} */
const block = (title, content) => h("section", { class: "block" }, h("h3", {}, title), content);

/**
 * @param {Entry} entry
 * @param {(run: Run) => string} nameOf
 * @param {Place} base
 */
export function reading({ case: id, sides, status, label }, nameOf, base) {
  const [first] = sides;
  if (!first) return h("div");
  const item = own(first.run.cases, id);
  const question = [
    item && block("Input", prose(item.input)),
    item?.expected != null && block("Expected", prose(item.expected)),
    item?.metadata != null && folded("metadata", () => prose(item.metadata ?? "")),
  ];
  const heading = h(
    "header",
    {},
    badge(status, label),
    h("h2", {}, id),
    sides.length === 1 && h("span", { class: "dim" }, facts(first.attempt)),
    item?.tags.map((tag) => h("a", { class: "tag", href: link({ ...base, tag }) }, tag)),
  );
  if (sides.length === 1) {
    const columns = [h("div", {}, question, said(first.attempt)), h("aside", {}, grades(first))];
    return h("article", {}, heading, h("div", { class: "columns" }, columns));
  }
  const column = (/** @type {Entry["sides"][0]} */ side) =>
    h(
      "div",
      { class: "side" },
      h(
        "header",
        {},
        badge(side.attempt.status),
        h("h2", {}, nameOf(side.run)),
        h("span", { class: "dim" }, facts(side.attempt)),
      ),
      grades(side),
      said(side.attempt),
    );
  return h("article", {}, heading, question, h("div", { class: "pair" }, sides.map(column)));
}

/** @param {Attempt} attempt */
function facts({ trial, score, target }) {
  return [
    `trial ${trial}`,
    score !== null && `score ${score.toFixed(3)}`,
    target?.latency_ms !== undefined && `${count(target.latency_ms)} ms`,
    target?.cost !== undefined && `cost ${target.cost}`,
    target?.finish !== "complete" && target?.finish,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Attempt} attempt */
function said({ output, transcript, failure, workspace, target, grades }) {
  const evidence = Object.values(grades).flatMap((grade) => grade.evidence ?? []);
  const cited = new Set(evidence.map(({ message }) => message));
  const spans = evidence.flatMap(({ output: span }) => (span ? [span] : []));
  return [
    failure !== undefined && block("The target failed", prose(failure)),
    block(
      "Output",
      output
        ? prose(output, inUnits(output, spans))
        : h("div", { class: "dim" }, output === null ? "missing" : "empty"),
    ),
    transcript && block("Transcript", conversation(transcript, cited)),
    workspace && folded("files that it left", () => prose(Object.keys(workspace).join("\n"))),
    target?.stderr !== undefined && folded("standard error", () => prose(target.stderr ?? "")),
  ];
}

/**
 * Graders count bytes. This counts as JavaScript does, and leaves out spans that overlap.
 * @type {(text: string, spans: Interval[]) => Interval[]}
 */
function inUnits(text, spans) {
  const [bytes, decoder] = [
    new TextEncoder().encode(text),
    new TextDecoder("utf-8", { ignoreBOM: true }),
  ];
  let [byte, unit] = [0, 0];
  const advance = (/** @type {number} */ to) => {
    [byte, unit] = [to, unit + decoder.decode(bytes.subarray(byte, to)).length];
    return unit;
  };
  return spans
    .toSorted((a, b) => a[0] - b[0])
    .flatMap(([start, end]) => (start < byte ? [] : [[advance(start), advance(end)]]));
}

/** @param {Entry["sides"][0]} side */
function grades({ run, attempt }) {
  return Object.entries(attempt.grades).map(([name, grade]) => {
    const metrics = Object.entries(grade.metrics).map(([metric, value]) => [metric, String(value)]);
    const details = [["answer", grade.answer], ...metrics].filter(([, value]) => value != null);
    const exchanges = (grade.judge ?? []).flatMap((digest) => own(run.exchanges, digest) ?? []);
    return h(
      "section",
      { class: `grade ${grade.status}` },
      h(
        "header",
        {},
        h("strong", {}, name),
        own(run.graders, name)?.required === false && h("span", { class: "dim" }, "not required"),
        badge(grade.status, grade.error ? `error: ${grade.error.kind}` : undefined),
        grade.score !== null && grade.score % 1 !== 0 && grade.score.toFixed(3),
      ),
      prose(explanation(grade)),
      h(
        "dl",
        {},
        details.flatMap(([key, value]) => [h("dt", {}, key), h("dd", {}, value)]),
      ),
      grade.log !== undefined && folded("log", () => prose(grade.log ?? "")),
      exchanges.map(({ question, reply }) =>
        folded("what the judge was asked, and said", () =>
          conversation([...question.messages, { role: "assistant", content: reply.text }]),
        ),
      ),
    );
  });
}
