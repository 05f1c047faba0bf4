import type { ProblemData } from "../../apis/problem.ts";
import type { JobRecord } from "../state/records.ts";

/** How long its nodes may still start, if it has a `notAfter`. */
export function windowLeftMs({ notAfter }: JobRecord): number {
  return notAfter === undefined ? Infinity : Date.parse(notAfter) - Date.now();
}

export function closedWindow(job: JobRecord): ProblemData | undefined {
  if (windowLeftMs(job) >= 0) return undefined;
  return {
    code: "Expired",
    message: `the run's window closed at ${job.notAfter ?? ""}`,
    remedy: 'Lengthen "window", or go on regardless with "tend retry".',
  };
}
