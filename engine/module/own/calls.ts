// Holds the functions of a user's module to their duties.
import { hasCode, Problem } from "../../../apis/problem.ts";
import type { Plain } from "../../../apis/values/plain.ts";
import { failureOf, type Host } from "../host.ts";
import { Unknowable } from "../overlay.ts";
import { noteUnmadeChanges } from "../query.ts";
import { requestAs, userOnHost } from "../surroundings.ts";
import { TimeLimit } from "../time-limit.ts";
import type * as api from "./api.ts";
import type { Program } from "./program.ts";

const TOO_LATE = Symbol("too late");

/** Calls a function that is given the host, and waits for it no longer than the step may take. */
export async function callOnHost(
  program: Program,
  method: string,
  data: unknown[],
  host: Host,
): Promise<unknown> {
  const runAs = host.surroundings?.runAs;
  const user = runAs === undefined ? undefined : await userOnHost(runAs, host);
  const processes = new Set<Promise<unknown>>();
  const run: api.Host["run"] = async (argv, { accept = [0], ...options } = {}) => {
    if (!Array.isArray(argv)) throw new TypeError('"run" takes a list of words');
    const request = { ...options, argv: argv.map(String) };
    const running = host.run(user ? requestAs(user, request, host) : request);
    processes.add(running);
    const result = await running.finally(() => processes.delete(running));
    if (result.stoppedBy || !accept.includes(result.rc)) {
      throw new Problem(failureOf(argv[0] ?? "", result));
    }
    return { rc: result.rc, stdout: result.stdout, stderr: result.stderr };
  };
  const limit = new TimeLimit(host);
  try {
    const outcome = program.call(method, data, { run, signal: limit.signal });
    const result: unknown = await Promise.race([outcome, limit.reached.then(() => TOO_LATE)]);
    if (result !== TOO_LATE) return result;
    await Promise.allSettled(processes);
    const stoppedBy = host.signal.aborted ? "cancel" : "timeout";
    const ending = { rc: 0, stdout: "", stderr: "", isCut: false, stoppedBy } as const;
    throw new Problem(failureOf(`"${method}" of the module`, ending));
  } catch (error) {
    throw program.failure(method, error);
  } finally {
    limit.lift();
  }
}

/** A module sees the host as it is, so what fails in a plan may be for want of earlier changes. */
export async function callToRead(
  program: Program,
  method: string,
  data: unknown[],
  host: Host,
): Promise<unknown> {
  let processes = 0;
  const run: Host["run"] = (request) => {
    processes += 1;
    return host.run(request);
  };
  try {
    const result = await callOnHost(program, method, data, { ...host, run });
    // Of a step that ran a process, the engine says so itself.
    if (processes === 0) noteUnmadeChanges(host);
    return result;
  } catch (error) {
    if (!host.forecast.hasChanges || !hasCode(error, "StepFailed", "NotFound")) throw error;
    if (error.cause instanceof TypeError || error.cause instanceof ReferenceError) throw error;
    throw new Unknowable(
      "it fails now, but depends on earlier changes, which a plan does not make",
    );
  }
}

/** States are compared and stored, which would lose silently whatever is not JSON. */
export function asJson(value: unknown, program: Program, method: string): Plain {
  const refuse = (): never => {
    const kinds = "null, text, finite numbers, booleans, and arrays and plain objects of those";
    throw program.misuse(method, `JSON data: ${kinds}`);
  };
  function check(this: Record<string, unknown>, key: string, converted: unknown): unknown {
    return isJsonLike(this[key]) ? converted : refuse();
  }
  try {
    return JSON.parse(JSON.stringify(value, check)) as Plain;
  } catch {
    return refuse();
  }
}

function isJsonLike(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object") return ["string", "boolean", "undefined"].includes(typeof value);
  if (value === null || Array.isArray(value)) return true;
  return [Object.prototype, null].includes(Object.getPrototypeOf(value) as null);
}

export function textFrom(program: Program, method: string, data: unknown): string {
  const text = program.call(method, [data]);
  if (typeof text === "string" && text !== "") return text;
  throw program.misuse(method, "some text");
}

export function linesFrom(program: Program, method: string, data: unknown): string[] {
  const lines = program.call(method, [data]);
  if (Array.isArray(lines) && lines.every((line) => typeof line === "string")) return lines;
  throw program.misuse(method, "an array of texts");
}
