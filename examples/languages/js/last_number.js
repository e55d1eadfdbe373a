// Passes an output whose last number is the expected one.

const NUMBER = /-?[0-9][0-9,]*(?:\.[0-9]+)?/g;

/**
 * @param {import("gradebox-sdk").Sample} sample
 * @returns {import("gradebox-sdk").Result}
 */
export function grade({ output, expected }) {
  const answer = output.match(NUMBER)?.at(-1)?.replaceAll(",", "");
  if (answer === undefined) return { pass: false, reason: "there is no number" };
  return { pass: answer === expected.replaceAll(",", ""), answer };
}
