import type { ProblemData } from "../../apis/problem.ts";

const ANSWER_WITHIN_MS = 100_000;
const PASSING_STATUSES = [0, 410, 429, 502, 503, 504];

export type Explanation = Pick<ProblemData, "message" | "remedy">;

/** A request that has failed. Its status is 0 if the peer did not answer. */
export class Failure extends Error implements Explanation {
  readonly status: number;
  readonly remedy: string;

  constructor(status: number, { message, remedy }: Explanation) {
    super(message);
    this.status = status;
    this.remedy = remedy;
  }

  /** Whether waiting may be enough. */
  get isPassing(): boolean {
    return PASSING_STATUSES.includes(this.status);
  }
}

export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure(0, {
    message: `${location.host} does not answer`,
    remedy: "Check that this control peer is up, or open the dashboard of another.",
  });
}

/** From an RFC 9457 document. */
export function failureIn(status: number, problem: Partial<Record<string, unknown>>): Failure {
  const { detail: message, remedy } = problem;
  return new Failure(status, {
    message: typeof message === "string" ? message : `the peer answered with status ${status}`,
    remedy: typeof remedy === "string" ? remedy : "",
  });
}

/** Rejects unless the answer is a success. Without a signal, it has a deadline of its own. */
export async function send(
  url: string,
  { token, ...init }: RequestInit & { token?: string },
): Promise<Response> {
  const headers = token === undefined ? undefined : { authorization: `Bearer ${token}` };
  const signal = init.signal ?? deadline();
  const response = await fetch(url, { ...init, headers, signal, cache: "no-store" });
  if (response.ok) return response;
  throw failureIn(response.status, (await response.json().catch(() => ({}))) as object);
}

export function deadline(): AbortSignal {
  return AbortSignal.timeout(ANSWER_WITHIN_MS);
}

/** Parameters that are empty are left out. */
export function withQuery(path: string, parameters: Record<string, string | undefined>): string {
  const given = Object.entries(parameters).filter((it): it is [string, string] => Boolean(it[1]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}
