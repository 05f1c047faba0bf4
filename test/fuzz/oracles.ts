// What holds of every parser.
import assert from "node:assert/strict";
import { Problem, type ProblemData } from "../../apis/problem.ts";

export function assertHelpful(
  { code, message, remedy, at }: ProblemData,
  { isOfFile = true } = {},
) {
  assert.notEqual(code, "Internal", message);
  assert.ok(message !== "" && remedy !== "", `a problem lacks its words: ${message}`);
  if (isOfFile) assert.ok(at && at.line >= 1 && at.column >= 1, `no place: ${message}`);
}

/** Lets anything but a helpful Problem through. Returns false, which is the verdict of a check. */
export function refused(error: unknown, options?: { isOfFile: boolean }) {
  if (!(error instanceof Problem)) throw error;
  for (const problem of error.all) assertHelpful(problem, options);
  return false;
}

/** Whether the work was done, and not refused. */
export function isTaken(work: () => unknown, options?: { isOfFile: boolean }) {
  try {
    work();
    return true;
  } catch (error) {
    return refused(error, options);
  }
}
