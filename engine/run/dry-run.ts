import type { Outcome } from "./outcome.ts";

/** A real run has no room for doubt, so a step whose plan has one counts as skipped. */
export function asDryRun({ doubt, unforeseen, ...outcome }: Outcome): Outcome {
  const note = ["dry run", outcome.note ?? []].flat().join(": ");
  if (doubt !== undefined || outcome.status === "unknown") return { status: "skipped", note };
  return outcome.status === "changed" || unforeseen ? { ...outcome, note } : outcome;
}
