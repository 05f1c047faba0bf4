// What the queries that check the host's health have in common.
import { parsedText, type Schema } from "../../apis/schema/fields.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { Finding } from "../../engine/module/index.ts";

export const DEFAULT_MOST_USED = 90;

export const AS_CHECK =
  "It changes nothing, and serves as a [Beacon's](../../beacons.md) check. To have a step only " +
  "read the figures, give it `failedWhen: false`.";

/** The number before the percent sign. */
export function share(): Schema<number> {
  const pattern = /^\d{1,3}(?:\.\d+)?%?$/;
  const parse = (input: string): number | undefined => {
    const percent = pattern.test(input) ? Number.parseFloat(input) : Infinity;
    // Whoever writes 0.9 means 90%.
    const isFraction = percent > 0 && percent < 1 && !input.endsWith("%");
    return percent <= 100 && !isFraction ? percent : undefined;
  };
  return parsedText("a percentage", "Write it like 90%.", parse, { pattern });
}

/** To one decimal. */
export function percentOf(part: number, whole: number): number {
  return whole > 0 ? Math.round((1000 * part) / whole) / 10 : 0;
}

export function roughSize(bytes: number): string {
  const units = ["", "Ki", "Mi", "Gi", "Ti"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))}${units[power] ?? ""}`;
}

/** It fails with the first of the complaints that there is. */
export function verdictOn(values: object, complaints: (string | false)[], remedy: string): Finding {
  const message = complaints.find((it) => it !== false);
  return {
    values: mapFromPlain(values),
    problem: message === undefined ? undefined : { code: "StepFailed", message, remedy },
  };
}
