// A conversation, in OpenAI's or Anthropic's style. Any part of it may be of any type.

import { count, h, literal } from "./dom.js";

/** More than this is shown only when it is asked for. */
const LONGEST = 6000;
const LONGEST_SYSTEM = 600;
const MOST_MESSAGES = 200;

/** @type {(value: unknown) => Message[]} */
const objects = (value) =>
  Array.isArray(value) ? value.filter((item) => item && typeof item === "object") : [];

/** @type {(value: unknown) => string} */
const written = (value) =>
  typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");

/**
 * @param {string} label
 * @param {() => Node[]} make What takes its place.
 */
function more(label, make) {
  const button = h("button", { class: "more" }, label);
  button.onclick = () => button.replaceWith(...make());
  return button;
}

/**
 * A long text keeps its start, and its end, where the answer usually is.
 * @param {string} text
 * @param {Interval[]} marked Spans of its UTF-16 units, in order and apart.
 */
export function prose(text, marked = []) {
  const part = (/** @type {number} */ from, /** @type {number} */ to) => {
    const nodes = [];
    for (const [start, end] of marked.filter(([start, end]) => start < to && end > from)) {
      const [open, close] = [Math.max(start, from), Math.min(end, to)];
      nodes.push(literal(text.slice(from, open)), h("mark", {}, text.slice(open, close)));
      from = close;
    }
    return [...nodes, literal(text.slice(from, to))];
  };
  if (text.length <= LONGEST * 1.5)
    return h("div", { class: "prose", dir: "auto" }, part(0, text.length));
  const [head, tail] = [LONGEST / 2, text.length - LONGEST / 2];
  const rest = more(`Show ${count(tail - head)} more characters`, () => part(head, tail));
  return h("div", { class: "prose", dir: "auto" }, part(0, head), rest, part(tail, text.length));
}

/** @type {(title: string, content: () => Node) => HTMLElement} */
export function folded(title, content) {
  const details = h("details", {}, h("summary", {}, title));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  return details;
}

/** @type {(name: unknown, given: unknown) => HTMLElement} */
function toolCall(name, given) {
  const text = written(given);
  const shown = fields(text)?.map(([key, value]) =>
    h("div", { class: "argument" }, h("span", { class: "role" }, key), prose(written(value))),
  );
  return h("div", { class: "call" }, h("strong", {}, `→ ${written(name)}`), shown ?? prose(text));
}

/**
 * None if the text is no JSON object, which the reader should see as it was written.
 * @type {(text: string) => [string, unknown][] | undefined}
 */
function fields(text) {
  // A long number would be rounded. Where the browser cannot give its digits, this throws.
  const exact = (
    /** @type {string} */ _,
    /** @type {unknown} */ value,
    context = { source: "" },
  ) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    if (!context.source) throw new RangeError();
    return context.source;
  };
  try {
    return text.trimStart().startsWith("{") ? Object.entries(JSON.parse(text, exact)) : undefined;
  } catch {
    return undefined;
  }
}

/** @type {(content: unknown) => HTMLElement[]} */
function parts(content) {
  if (!Array.isArray(content))
    return content == null || content === "" ? [] : [prose(written(content))];
  return content.flatMap((part) => {
    if (part?.type === "tool_use") return [toolCall(part.name, part.input)];
    if (part?.type === "tool_result") return parts(part.content);
    if (part?.type === "thinking")
      return [folded("reasoning", () => prose(written(part.thinking)))];
    if (typeof part?.text === "string") return [prose(part.text)];
    return [folded(written(part?.type ?? "part"), () => prose(written(part)))];
  });
}

/**
 * @param {unknown} list
 * @param {Set<number | undefined>} cited The messages that a grader points at.
 */
export function conversation(list, cited = new Set()) {
  const [messages, names] = [objects(list), new Map()];
  const bubble = (/** @type {Message} */ message, /** @type {number} */ index) => {
    const calls = objects(message.tool_calls).map((call) => {
      const { name, arguments: given } = /** @type {Message} */ (Object(call.function ?? call));
      names.set(call.id, name);
      return toolCall(name, given);
    });
    const role = written(message.role);
    const name = written(message.name ?? names.get(message.tool_call_id));
    const kind = ["system", "user", "assistant", "tool"].includes(role) ? role : "system";
    return h(
      "div",
      { class: `message ${kind} ${cited.has(index) ? "cited" : ""}` },
      h("div", { class: "role" }, `${index} · ${role}`, name && ` · ${name}`),
      Boolean(message.reasoning_content) &&
        folded("reasoning", () => prose(written(message.reasoning_content))),
      kind === "system" && written(message.content).length > LONGEST_SYSTEM
        ? folded(`${written(message.content).slice(0, 100)}…`, () =>
            h("div", {}, parts(message.content)),
          )
        : parts(message.content),
      parts(message.refusal),
      calls,
    );
  };
  /** @type {(start: number) => HTMLElement[]} */
  const from = (start) => {
    const end = start + MOST_MESSAGES;
    const shown = messages
      .slice(start, end)
      .map((message, index) => bubble(message, start + index));
    return end < messages.length
      ? [
          ...shown,
          more(`Show more of the other ${count(messages.length - end)} messages`, () => from(end)),
        ]
      : shown;
  };
  return h("div", { class: "conversation" }, from(0));
}
