// One run: a new cluster, work under faults, healing, and the gathering of evidence.
import { setMaxListeners } from "node:events";
import { allOrFirstFailure } from "../../apis/waiting.ts";
import { removeLeftovers } from "../hosts/support/leftovers.ts";
import { object } from "../support/manifests.ts";
import { Nemesis } from "./faults/nemesis.ts";
import type { History } from "./history.ts";
import { buildWithout } from "./host/variant.ts";
import { scheduleOf } from "./schedule.ts";
import { settle } from "./settling.ts";
import { NODES, Testbed } from "./testbed.ts";
import { applies } from "./workloads/applies.ts";
import { automation } from "./workloads/automation.ts";
import { deploys } from "./workloads/deploys.ts";
import { oversight } from "./workloads/oversight.ts";
import { pushes } from "./workloads/pushes.ts";
import { observe } from "./workloads/watching.ts";
import { insist, type Stage } from "./workloads/workload.ts";
import { writes } from "./workloads/writes.ts";

const BUDGET = 2;
const WORKLOADS = [oversight, writes, applies, pushes, automation, deploys];
/** Compaction then happens under the faults too. */
const CONFIG = { store: { compactEvery: "1m" } };

export interface Terms {
  seed: number;
  minutes: number;
  /** Safeguards that the daemons are to lack. */
  without: string[];
}

export async function runTrial(terms: Terms, history: History, interruption: AbortSignal) {
  const variant = terms.without.length > 0 ? await buildWithout(terms.without) : undefined;
  await removeLeftovers();
  const testbed = new Testbed();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  try {
    await testbed.up(variant);
    const stage = { testbed, history, api: testbed.client(), closing: closing.signal };
    await perform(terms, stage, interruption);
  } finally {
    closing.abort();
    await testbed.down();
  }
}

async function perform(terms: Terms, stage: Stage, interruption: AbortSignal) {
  const { testbed, history, api, closing } = stage;
  const group = object("NodeGroup", "fleet", { nodes: NODES, maxDisrupted: BUDGET });
  await insist(() => api.apply({ objects: [object("Config", "default", CONFIG), group] }));
  let leader: string | undefined;
  observe(api, { kind: "Node" }, closing, ({ metadata, status }) => {
    if (status?.get("leader")) leader = metadata.name;
  });
  const workloads = await Promise.all(WORKLOADS.map((setUp) => setUp(stage)));

  history.add({ kind: "start", ...terms, budget: BUDGET });
  const totalMs = Math.round(terms.minutes * 60_000);
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const timer = setTimeout(() => over.abort(), totalMs);
  interruption.addEventListener("abort", () => over.abort());
  interruption.throwIfAborted();

  const nemesis = new Nemesis(testbed, history, () => leader);
  const work = [
    ...workloads.map(async (workload) => workload.drive?.(over.signal)),
    ...scheduleOf(terms.seed, NODES, totalMs).map((lane) => nemesis.follow(lane, over.signal)),
  ];
  Promise.all(work).catch(() => over.abort());
  await allOrFirstFailure(work).finally(() => clearTimeout(timer));

  const healedAt = Date.now();
  for (const state of await settle(workloads, interruption))
    history.add({ kind: "state", ...state });
  const settlingMs = Date.now() - healedAt;
  for (const workload of workloads) await workload.conclude?.();
  // Otherwise a run that was cut short would pass for one of its full length.
  if (!interruption.aborted) history.add({ kind: "end", settlingMs });
}
