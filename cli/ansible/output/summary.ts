// What `tend import ansible` says when it is done.
import { join } from "node:path";
import { harmless } from "../../output/terminal.ts";
import type { Imported } from "../import.ts";
import type { FindingKind } from "../report.ts";
import { placeOfFinding, REPORT_FILE, shareOf } from "./report-page.ts";

const MOST_SHOWN = 50;
const LABELS: Record<FindingKind, string> = {
  gap: "not converted",
  difference: "differs",
  unquoted: "unquoted",
};

export function summaryOf({ report, taskBooks }: Imported, folder: string): string[] {
  const findings = Object.keys(LABELS).flatMap((kind) =>
    report.all.filter((it) => it.kind === kind),
  );
  const lines = findings
    .slice(0, MOST_SHOWN)
    .map((it) => harmless(`${placeOfFinding(it)}${LABELS[it.kind]}: ${it.message}`));
  if (findings.length > MOST_SHOWN) lines.push(`... and ${findings.length - MOST_SHOWN} more.`);
  return [
    ...lines,
    ...(lines.length > 0 ? [""] : []),
    `${shareOf(report)}, into the TaskBook${taskBooks.length === 1 ? "" : "s"} ${taskBooks.join(", ")}.`,
    `Read ${join(folder, REPORT_FILE)}, then see what it would do: tend plan -f ${folder}`,
  ];
}
