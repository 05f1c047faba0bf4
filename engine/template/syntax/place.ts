import { type Location, Problem } from "../../../apis/problem.ts";
import type { Origin } from "../contract.ts";
import type { Position } from "./tree.ts";

export function locate({ at, isFile }: Origin, { lineno, colno }: Position): Location | undefined {
  if (!at || !isFile) return at;
  return { file: at.file, line: at.line + lineno, column: (lineno === 0 ? at.column : 1) + colno };
}

export function syntaxProblem(at: Location | undefined, message: string, remedy: string): Problem {
  return new Problem({ code: "Template", message, remedy, at });
}
