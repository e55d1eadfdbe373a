// Built apart from the rest, and run only for a script that has TypeScript in it.

import { transform } from "sucrase";

/** Line numbers stay as they are. Types are not checked. */
export function stripTypes(source: string): string {
  return transform(source, { transforms: ["typescript"], disableESTransforms: true }).code;
}
