import type { Result, Sample } from "gradebox-sdk";

export const SUMMARY = "Passes an output that holds the expected text";
export const VERSION = "0.1.0";

export function grade(sample: Sample): Result {
  const found = sample.output.includes(String(sample.expected));
  return { pass: found, reason: `"${sample.expected}" is ${found ? "" : "not "}in the output` };
}
