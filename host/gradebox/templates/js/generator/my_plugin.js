export const SUMMARY = "Makes sums of two numbers";
export const VERSION = "0.1.0";

/**
 * It may also take `(seed, { index, config, files })`. `Math.random` is seeded.
 * @returns {import("gradebox-sdk").Case}
 */
export function generate() {
  const draw = () => Math.floor(Math.random() * 100);
  const [a, b] = [draw(), draw()];
  return { input: `What is ${a} + ${b}?`, expected: a + b };
}
