import { type Location, Problem } from "../../../apis/problem.ts";

/** A fault in what a template does. The expression that it passes through adds the place. */
export function fault(message: string, remedy: string): Problem {
  return new Problem({ code: "Template", message, remedy });
}

/** Gives a Problem a place, unless it has one. */
export function placed(error: unknown, at: Location | undefined): unknown {
  // This is how V8 reports a stack, text or integer that is too large.
  if (error instanceof RangeError) {
    return new Problem({
      code: "LimitExceeded",
      message: `the template is too large or too deeply nested (${error.message})`,
      remedy: "Look for a value or a macro that contains itself.",
      at,
    });
  }
  if (!(error instanceof Problem) || error.at || !at) return error;
  return new Problem({ ...error.toData(), at, others: error.others, cause: error.cause });
}
