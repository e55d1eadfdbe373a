export const SUMMARY = "Passes an output that holds the expected text";
export const VERSION = "0.1.0";

/**
 * @param {import("gradebox-sdk").Sample} sample
 * @returns {import("gradebox-sdk").Result}
 */
export function grade(sample) {
  const found = sample.output.includes(String(sample.expected));
  return { pass: found, reason: `"${sample.expected}" is ${found ? "" : "not "}in the output` };
}
