import { useEffect, useRef, useState } from "preact/hooks";
import type { LogEntry } from "../../../apis/log.ts";
import type { ProblemData } from "../../../apis/problem.ts";
import type { RunReport } from "../../../apis/report.ts";
import { readEvents } from "../../api/events.ts";
import { withQuery } from "../../api/http.ts";
import { useRemote, useSteady, type Remote } from "../../api/use-remote.ts";
import type { Cell, NodeProgress } from "./layout.ts";

/** Each costs its node a question that stays open. */
const MOST_NARRATORS = 16;
const RECAST_EVERY_MS = 1000;

export interface LiveReport extends Omit<RunReport, "nodes"> {
  waitingFor?: string;
  batches?: { all: number; opened: number };
  revertedBy?: string;
  next?: string;
  nodes: ReadonlyMap<string, NodeProgress>;
}

export interface LogPage {
  items: (LogEntry & { node: string })[];
  problems: ProblemData[];
}

export function isGoing(status: string): boolean {
  return status === "pending" || status === "running";
}

export function useReport(runPath: string): Remote<LiveReport> {
  const path = `${runPath}/report?follow=true`;
  return useRemote<LiveReport>(path, async (publish, signal) => {
    const nodes = new Map<string, NodeProgress>();
    let status = "pending";
    await readEvents(path, signal, (data) => {
      const update = data as Omit<LiveReport, "nodes"> & { nodes: Record<string, NodeProgress> };
      for (const [name, node] of Object.entries(update.nodes)) nodes.set(name, node);
      status = update.status;
      publish(() => ({ ...update, nodes: new Map(nodes) }));
    });
    if (isGoing(status)) throw new Error("the stream ended before the run");
  });
}

/**
 * The steps so far of a few of the running nodes, from their logs. A report has only counts until
 * a node has ended, which would leave the columns of a slow run without names.
 */
export function useStepsSoFar(
  runPath: string,
  running: string[],
): ReadonlyMap<string, Cell[]> | undefined {
  const node = useSampled(running.slice(0, MOST_NARRATORS).join());
  const path = node === "" ? undefined : withQuery(`${runPath}/logs`, { node, follow: "true" });
  const remote = useRemote<Map<string, Cell[]>>(path, async (publish, signal) => {
    const steps = new Map<string, Cell[]>();
    await readEvents(path ?? "", signal, (data) => {
      for (const entry of (data as LogPage).items) {
        if (entry.kind !== "step" && entry.kind !== "outcome") continue;
        const own = steps.get(entry.node) ?? [];
        if (own.at(-1)?.status === "running") own.pop();
        if (entry.kind === "step") own.push({ name: entry.step, status: "running" });
        else own.push({ name: entry.step, status: entry.status, note: entry.text });
        steps.set(entry.node, own);
      }
      publish(() => new Map([...steps].map(([name, list]) => [name, [...list]])));
    });
  });
  return useSteady(remote).value;
}

function useSampled(value: string): string {
  const [sampled, setSampled] = useState(value);
  const latest = useRef(value);
  latest.current = value;
  useEffect(() => {
    const timer = setInterval(() => setSampled(latest.current), RECAST_EVERY_MS);
    return () => clearInterval(timer);
  }, []);
  return sampled;
}
