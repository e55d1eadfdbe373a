// Finds a script's modules in the bundle, and gives their JavaScript.

import { Reported } from "./failures.ts";
import { host } from "./host.ts";

type Compile = (source: string) => string;

let compile: Compile | undefined;

/** The host has pinned what these same endings find. */
export function resolve(from: string, specifier: string): string {
  if (specifier === host.entry()) return specifier;
  const parts = from.split("/").slice(0, -1);
  let isInside = /^\.\.?\//.test(specifier);
  for (const part of specifier.split("/")) {
    if (part === "..") isInside &&= parts.pop() !== undefined;
    else if (part !== "." && part !== "") parts.push(part);
  }
  const path = parts.join("/");
  const candidates = ["", ".js", ".ts", "/index.js", "/index.ts"].map((ending) => path + ending);
  const found = [...candidates, path.replace(/js$/, "ts")].find(
    (candidate) => host.source(candidate) !== null,
  );
  if (isInside && found !== undefined) return found;
  throw new Reported(
    `${from}: cannot import "${specifier}"\nA script can import only the JavaScript and TypeScript files in and under` +
      ' its folder, by a path that starts with "./". To use a package, bundle it into one of them.',
  );
}

export function load(path: string): string {
  let source = (host.source(path) ?? "").replace(/^\uFEFF/, "");
  if (path.endsWith("ts")) source = stripTypes(path, source);
  const isCommonJs =
    /\bmodule\.exports\b|^\s*exports\./m.test(source) && !/^\s*export\s/m.test(source);
  if (!isCommonJs) return source;
  // It stays on the first line, so that no line number moves.
  return `const module = { exports: {} }, exports = module.exports; ${source.replace(/^#!/, "//")}\n;export default module.exports;`;
}

function stripTypes(path: string, source: string): string {
  compile ??= new Function(`${host.compiler()};return compiler.stripTypes`)() as Compile;
  try {
    return compile(source);
  } catch (error) {
    const { message, loc } = error as { message: string; loc?: { line: number } };
    throw new Reported(
      `${path}:${loc?.line ?? 1}: SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, "")}`,
    );
  }
}
