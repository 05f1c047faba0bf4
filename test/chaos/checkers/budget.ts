import { entriesOf, type Entry } from "../history.ts";
import { groupBy, timeOf, type Checker } from "./checker.ts";

/** A slot is granted some time before the first note, and a call with no answer may yet take effect. */
const LINGERING_MS = 30_000;

/** A node is disrupted from its first note of a run to its last, whatever befalls it in between. */
export const budget: Checker = (history) => {
  const most = entriesOf(history, "start")[0]?.budget ?? 0;
  const spans = spansIn(history);
  const violations = spans.flatMap(({ from }) => {
    const open = spans.filter((span) => span.from <= from && from < span.to);
    const who = open.map(({ node, run }) => `${node} in ${run}`).join(", ");
    return new Set(open.map(({ node }) => node)).size > most ? [`${timeOf(from)}: ${who}`] : [];
  });
  return { observations: spans.length, of: "disruptions", violations };
};

/** An operator who releases a node answers for it from then on. */
function spansIn(history: Entry[]) {
  const releases = entriesOf(history, "release");
  const visits = groupBy(entriesOf(history, "diary"), ({ node, run }) => `${node} ${run}`);
  return [...visits.values()].map((notes) => {
    const { node, run, at: from } = notes[0]!;
    const released = releases.filter((it) => it.node === node && from <= it.until + LINGERING_MS);
    return { node, run, from, to: Math.min(notes.at(-1)!.at, ...released.map(({ at }) => at)) };
  });
}
