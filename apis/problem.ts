/** A place in a file that a user wrote. Lines and columns count from 1. */
export interface Location {
  file: string;
  line: number;
  column: number;
}

/**
 * Stable codes, each with whose fault it is. `input` means that the request was wrong and nothing
 * was applied; `failure` means that a run, a host or the cluster failed.
 */
const FAULTS = {
  Usage: "input",
  Syntax: "input",
  UnknownField: "input",
  InvalidValue: "input",
  LimitExceeded: "input",
  MissingFile: "input",
  Unfetched: "input",
  NotFound: "input",
  AlreadyExists: "input",
  Refused: "input",
  Template: "input",
  Undefined: "input",
  Conflict: "failure",
  Expired: "failure",
  StepFailed: "failure",
  Timeout: "failure",
  Unauthenticated: "failure",
  Denied: "failure",
  Throttled: "failure",
  Halted: "failure",
  LeftOut: "failure",
  Paused: "failure",
  Cancelled: "failure",
  NoQuorum: "failure",
  Unreachable: "failure",
  NotLeader: "failure",
  Environment: "failure",
  Internal: "failure",
} as const;

export type ProblemCode = keyof typeof FAULTS;

export const PROBLEM_CODES = Object.keys(FAULTS) as ProblemCode[];

/** A problem as plain data, which can cross threads and the wire. */
export interface ProblemData {
  code: ProblemCode;
  /** What is wrong, in lower case and without a full stop. */
  message: string;
  /** What to do about it, as a sentence. */
  remedy: string;
  at?: Location;
}

/** The one error type: where, what, and what next. Anything else that is thrown is a bug. */
export class Problem extends Error {
  override readonly name = "Problem";
  readonly code: ProblemCode;
  readonly remedy: string;
  readonly at: Location | undefined;
  /** Further problems found in the same pass. */
  readonly others: readonly ProblemData[];

  constructor(data: ProblemData & { cause?: unknown; others?: readonly ProblemData[] }) {
    super(data.message, { cause: data.cause });
    this.code = data.code;
    this.remedy = data.remedy;
    this.at = data.at;
    this.others = data.others ?? [];
  }

  get isBadInput(): boolean {
    return FAULTS[this.code] === "input";
  }

  /** This problem and the others found with it. */
  get all(): ProblemData[] {
    return [this.toData(), ...this.others];
  }

  toData(): ProblemData {
    const { code, message, remedy, at } = this;
    return at ? { code, message, remedy, at } : { code, message, remedy };
  }
}

export function isProblemCode(code: string): code is ProblemCode {
  return Object.hasOwn(FAULTS, code);
}

export function hasCode(error: unknown, ...codes: ProblemCode[]): error is Problem {
  return error instanceof Problem && codes.includes(error.code);
}

/** Throws the problems as one, if there are any. */
export function throwIfAny(problems: readonly ProblemData[]): void {
  const [first, ...others] = problems;
  if (first) throw new Problem({ ...first, others });
}

/** By file and line, each once. */
export function inOrder(problems: readonly ProblemData[]): ProblemData[] {
  const distinct = new Map(
    problems.map((problem) => [JSON.stringify([problem.at, problem.message]), problem]),
  );
  const nowhere = { file: "", line: 0, column: 0 };
  return [...distinct.values()].sort(({ at: a = nowhere }, { at: b = nowhere }) => {
    if (a.file !== b.file) return a.file < b.file ? -1 : 1;
    return a.line - b.line || a.column - b.column;
  });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT` or the like of a failed system call. */
export function systemCodeOf(error: unknown): string | undefined {
  if (!(error instanceof Error) || !("syscall" in error) || !("code" in error)) return undefined;
  return typeof error.code === "string" ? error.code : undefined;
}

/** Whatever was thrown, as a Problem. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  const systemCode = systemCodeOf(error);
  if (systemCode !== undefined) {
    return new Problem({
      code: "Environment",
      message: messageOf(error),
      remedy: ["ENOSPC", "EDQUOT"].includes(systemCode)
        ? "Free some space on the disk."
        : "Check the path or address named above, and this user's permissions.",
      cause: error,
    });
  }
  return new Problem({
    code: "Internal",
    message: messageOf(error),
    remedy: "This is a bug in tend. Run again with TEND_DEBUG=1 and report the output.",
    cause: error,
  });
}

export function formatLocation({ file, line, column }: Location): string {
  return `${file}:${line}:${column}`;
}

/** On one line. */
export function describeProblem({ at, message, remedy }: ProblemData): string {
  return `${at ? `${formatLocation(at)}: ` : ""}${message}. ${remedy}`;
}
