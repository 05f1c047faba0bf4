// Problems as the documents of RFC 9457.
import { STATUS_CODES } from "node:http";
import { Problem, type ProblemCode, type ProblemData } from "../../apis/problem.ts";

export const PROBLEM_TYPE = "application/problem+json";

const STATUSES: Partial<Record<ProblemCode, number>> = {
  Unauthenticated: 401,
  Denied: 403,
  NotFound: 404,
  AlreadyExists: 409,
  Conflict: 409,
  Expired: 410,
  LimitExceeded: 413,
  Throttled: 429,
  NoQuorum: 503,
  Unreachable: 503,
  Timeout: 504,
};

const HEADERS: Partial<Record<number, Record<string, string>>> = {
  401: { "www-authenticate": 'Bearer realm="tend"' },
  429: { "retry-after": "1" },
  503: { "retry-after": "1" },
};

/** A remedy that advises one of these names the request that does the same instead. */
const READING_COMMAND = /"tend (?:get (?=[a-z]+s\b)|(?=status"|whoami"))([a-z]+)(?: -A)?"/g;

/** It is a problem as the rest of tend prints one, too, so `message` repeats `detail`. */
export interface ProblemDocument extends ProblemData {
  type: string;
  title: string;
  status: number;
  detail: string;
}

export function problemDocument(problem: Problem, status = statusOf(problem)): ProblemDocument {
  const { code, message } = problem;
  const remedy = problem.remedy.replace(READING_COMMAND, "GET /api/v1/$1");
  const title = STATUS_CODES[status] ?? "";
  return { type: "about:blank", title, status, detail: message, code, message, remedy };
}

export function problemResponse(problem: Problem, status = statusOf(problem)): Response {
  const headers = { "content-type": PROBLEM_TYPE, ...HEADERS[status] };
  return new Response(JSON.stringify(problemDocument(problem, status)), { status, headers });
}

export function wrongMethod(given: string, allowed: string): Response {
  const message = `that path does not answer ${given}`;
  const problem = new Problem({ code: "Usage", message, remedy: `Use ${allowed}.` });
  const response = problemResponse(problem, 405);
  response.headers.set("allow", allowed === "GET" ? "GET, HEAD" : allowed);
  return response;
}

function statusOf(problem: Problem): number {
  return STATUSES[problem.code] ?? (problem.isBadInput ? 400 : 500);
}
