// A CronJob that is due every few seconds, and Events for a Trigger.
import { toPlain } from "../../../apis/values/plain.ts";
import type { TendObject } from "../../../apis/object.ts";
import { object } from "../../support/manifests.ts";
import { readDiary, visit } from "../host/diary.ts";
import { NODES } from "../testbed.ts";
import { observe } from "./watching.ts";
import { attempt, insist, repeat, type Stage, type Workload } from "./workload.ts";

const REST_MS = 5000;
const TICK = { schedule: "*/4 * * * * *", target: { nodes: ["n1", "n4"] }, steps: visit() };
const POKED = { event: "poke", breaker: { limit: 100, within: "10s" }, steps: visit() };

export async function automation({ testbed, history, api, closing }: Stage): Promise<Workload> {
  const noted = new Set<string>();
  const noteRun = ({ metadata: { name }, spec }: TendObject) => {
    if (noted.has(name)) return;
    noted.add(name);
    const { dueAt, event } = toPlain(spec) as { dueAt?: string; event?: { summary: string } };
    if (dueAt) history.add({ kind: "run", name, starter: "cron", cause: dueAt });
    if (event) history.add({ kind: "run", name, starter: "trigger", cause: event.summary });
  };
  observe(api, { kind: "Run" }, closing, noteRun);
  const objects = [object("Trigger", "poked", POKED), object("CronJob", "tick", TICK)];
  await insist(() => api.apply({ objects }));

  const emit = (count: number) => {
    const event = { type: "poke", summary: `${count}`, node: NODES[count % NODES.length] };
    return attempt(history, "emit", count, () => api.emit(event));
  };
  return {
    drive: (signal) => repeat(REST_MS, signal, emit),
    async states() {
      const notes = NODES.flatMap((node) => readDiary(testbed, node));
      const hasRun = notes.some(({ run }) => run.startsWith("tick-"));
      // Otherwise there might never be a moment without a Run.
      await api.apply({ objects: [object("CronJob", "tick", { ...TICK, suspend: hasRun })] });
      return [{ subject: "the CronJob", wanted: "has run", found: hasRun ? "has run" : "has not" }];
    },
    conclude: async () => (await insist(() => api.list({ kind: "Run" }))).items.forEach(noteRun),
  };
}
