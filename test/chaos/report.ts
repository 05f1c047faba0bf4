import { CHECKERS } from "./checkers/index.ts";
import { entriesOf, type Entry } from "./history.ts";
import { groupBy } from "./checkers/checker.ts";

const VIOLATIONS_SHOWN = 5;

/** A checker that had nothing to check has not passed, and nor has a history that was cut short. */
export function reportOn(history: Entry[]) {
  const [start] = entriesOf(history, "start");
  const [end] = entriesOf(history, "end");
  if (!start || !end) return { text: "FAILED: the history is not complete\n", hasPassed: false };

  const verdicts = Object.entries(CHECKERS).map(([invariant, check]) => {
    const { observations, of, violations } = check(history);
    const hasPassed = observations > 0 && violations.length === 0;
    const faults =
      observations > 0 || violations.length > 0
        ? `${violations.length} violations`
        : "nothing to check";
    const lines = [
      `${hasPassed ? "ok    " : "FAILED"} ${invariant}: ${observations} ${of}${hasPassed ? "" : `, ${faults}`}`,
      ...violations.slice(0, VIOLATIONS_SHOWN).map((violation) => `         ${violation}`),
    ];
    return { hasPassed, lines };
  });

  const faults = groupBy(entriesOf(history, "fault"), ({ fault }) => fault);
  const operations = groupBy(entriesOf(history, "operation"), ({ workload }) => workload);
  const lines = [
    `Seed ${start.seed}, ${start.minutes} minutes${start.without.map((it) => `, without ${it}`).join("")}`,
    `Faults: ${[...faults].map(([fault, all]) => `${all.length} ${fault}`).join(", ")}`,
    `Operations that succeeded: ${[...operations]
      .map(
        ([name, all]) => `${all.filter((it) => it.isAcknowledged).length} of ${all.length} ${name}`,
      )
      .join(", ")}`,
    `Waited ${Math.round(end.settlingMs / 1000)} s for it to settle`,
    ...verdicts.flatMap((verdict) => verdict.lines),
  ];
  return { text: `${lines.join("\n")}\n`, hasPassed: verdicts.every((it) => it.hasPassed) };
}
