// Turns what was thrown into the contract's `err`, in terms of the author's own files.

/** Its message is the whole report. */
export class Reported extends Error {}

export function badVerdict(what: string): Reported {
  return new Reported(`verdict: the script gave ${what}`);
}

/** One line that says what and where, and then the stack. */
export function explain(error: unknown): string {
  return describe(error).toWellFormed();
}

function describe(error: unknown): string {
  if (error instanceof Reported) return error.message;
  if (!(error instanceof Error)) return `the script threw ${String(error)}`;
  // The runtime's own file has a name in angle brackets.
  const frames = String(error.stack)
    .split("\n")
    .filter((frame) => /[^>]:\d+:\d+\)?$/.test(frame));
  const place = /(?:\(|at )([^(]+:\d+):\d+\)?$/.exec(frames[0] ?? "");
  const kind = error instanceof RangeError && error.message.includes("call stack") ? "stack: " : "";
  return [`${kind}${place ? `${place[1]}: ` : ""}${error.name}: ${error.message}`, ...frames].join(
    "\n",
  );
}
