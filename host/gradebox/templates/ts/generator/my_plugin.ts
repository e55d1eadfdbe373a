import type { Case } from "gradebox-sdk";

export const SUMMARY = "Makes sums of two numbers";
export const VERSION = "0.1.0";

/** It may also take `(seed: number, draw: Draw)`. `Math.random` is seeded. */
export function generate(): Case {
  const draw = (): number => Math.floor(Math.random() * 100);
  const [a, b] = [draw(), draw()];
  return { input: `What is ${a} + ${b}?`, expected: a + b };
}
