// Checks that need no host. The CLI loads this at each apply, so it imports nothing that runs steps.
import type { ProblemData } from "../apis/problem.ts";
import type { Sourced } from "../apis/values/source.ts";
import { Problems } from "./compile/problems.ts";
import { compileTaskBook } from "./compile/taskbook.ts";
import { compileVariables } from "./compile/value.ts";
import type { TaskBook } from "./job.ts";
import type { Module } from "./module/module.ts";

/** Every problem in a TaskBook's `vars`, `steps` and `handlers`, in the order of their lines. */
export function checkTaskBook(taskBook: TaskBook, modules: readonly Module[]): ProblemData[] {
  return compileTaskBook(taskBook, modules).problems.toSorted(byPlace);
}

/** Every problem in the names and templates of a Variable's values. */
export function checkValues(values: Sourced): ProblemData[] {
  const problems = new Problems();
  compileVariables(values, problems);
  return problems.all;
}

function byPlace({ at: a }: ProblemData, { at: b }: ProblemData): number {
  if (!a || !b) return Number(!a) - Number(!b);
  if (a.file !== b.file) return a.file < b.file ? -1 : 1;
  return a.line - b.line || a.column - b.column;
}
