import type { Problem, ProblemCode } from "../../apis/problem.ts";

const STATUSES: Partial<Record<ProblemCode, number>> = {
  Unauthenticated: 401,
  Denied: 403,
  NotFound: 404,
  AlreadyExists: 409,
  Conflict: 409,
  LimitExceeded: 413,
  Throttled: 429,
  NoQuorum: 503,
  Unreachable: 503,
  Timeout: 504,
};

export function problemResponse(problem: Problem): Response {
  const { code, message, remedy } = problem;
  const status = STATUSES[code] ?? (problem.isBadInput ? 400 : 500);
  return Response.json({ code, message, remedy }, { status });
}
