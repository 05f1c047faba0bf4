import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { LogEntry } from "../../../apis/log.ts";
import { readEvents } from "../../api/events.ts";
import { withQuery } from "../../api/http.ts";
import { useRemote } from "../../api/use-remote.ts";
import { Await, Notice } from "../../parts/states.tsx";
import { formatClock } from "../../parts/words.ts";
import type { LogPage } from "./following.ts";

const MOST_LINES = 2000;
const LONGEST_LINE = 4000;
// eslint-disable-next-line no-control-regex -- the colours that programs print for a terminal
const COLOUR_CODES = /\x1b\[[\d;]*[mK]/g;

interface Line {
  number: number;
  at: string;
  kind: string;
  text: string;
}

interface Log {
  lines: Line[];
  problem?: LogPage["problems"][number];
}

/** The end of one node's log of a run, as it grows. */
export function NodeLog({ runPath, node }: { runPath: string; node: string }): VNode {
  const path = withQuery(`${runPath}/logs`, { node, follow: "true" });
  const remote = useRemote<Log>(path, async (publish, signal) => {
    let log: Log = { lines: [] };
    let count = 0;
    await readEvents(path, signal, (data) => {
      const { items, problems } = data as LogPage;
      const added = items.flatMap((entry) =>
        linesOf(entry).map((text) => ({ number: count++, at: entry.at, kind: entry.kind, text })),
      );
      log = { lines: log.lines.concat(added).slice(-MOST_LINES), problem: problems[0] };
      publish(() => log);
    });
    publish(() => log);
  });
  return <Await remote={remote}>{(log) => <Lines {...log} />}</Await>;
}

function Lines({ lines, problem }: Log): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const { scrollTop = 0, clientHeight = 0, scrollHeight = 0 } = scroller.current ?? {};
  const wasAtEnd = scrollTop + clientHeight >= scrollHeight - 4;
  useLayoutEffect(() => {
    if (wasAtEnd) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [lines]);
  if (lines.length === 0) {
    return problem ? <Notice tone="warn" problem={problem} /> : <p class="muted">It is empty.</p>;
  }
  return (
    <>
      <div ref={scroller} class="code log" role="log" aria-live="off" aria-label="Log" tabIndex={0}>
        {(lines[0]?.number ?? 0) > 0 && <p class="muted">"tend logs" has the earlier lines.</p>}
        {lines.map(({ number, at, kind, text }) => (
          <div key={number} class={kind === "step" ? "begun" : kind}>
            <time>{formatClock(at)}</time>
            <span>{text}</span>
          </div>
        ))}
      </div>
      {problem && <Notice tone="warn" problem={problem} />}
    </>
  );
}

function linesOf(entry: LogEntry): string[] {
  switch (entry.kind) {
    case "step":
      return [entry.step];
    case "outcome":
      return [`→ ${entry.status}${entry.text ? `: ${entry.text}` : ""}`];
    case "exit":
      return entry.rc === 0 ? [] : [`exit status ${entry.rc}`];
    default:
      return entry.text
        .replace(COLOUR_CODES, "")
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line));
  }
}
