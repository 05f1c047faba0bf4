import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { generatedName } from "../../apis/object.ts";
import type { Plea, Reply } from "../../apis/pleas.ts";
import type { NodeReport } from "../../apis/report.ts";
import type { Connection } from "../../client/connection.ts";
import { plead } from "../../engine/coordinator.ts";
import { newsOf, type News } from "../../engine/drift/news.ts";
import { splitId } from "../state/records.ts";
import type { DepartureRequest } from "./engine-messages.ts";
import type { EngineThread } from "./engine-thread.ts";
import type { Floor } from "./floor.ts";
import type { Herald } from "./herald.ts";
import type { Spokesman } from "./spokesman.ts";
import type { Steward } from "./steward.ts";

export interface DepartureParts {
  connection: Connection;
  engine: EngineThread;
  steward: Steward;
  herald: Herald;
  spokesman: Spokesman;
  floor: Floor;
}

/**
 * Orphans or prunes what a TaskBook has left here. A notice may come from a peer that lags, so the
 * store is asked first. Returns whether it has been seen to.
 */
export async function seeOff(
  taskBook: string,
  parts: DepartureParts,
  signal: AbortSignal,
): Promise<boolean> {
  const { connection, engine, steward, herald, spokesman } = parts;
  const { hasLeft, prune, stepTimeoutMs, successors } = await connection.call(Agents.method.leave, {
    taskBook,
  });
  if (!hasLeft) return false;
  // Jobs must not queue behind a wait for the slot, so it is only tried for.
  const ask = (plea: Plea): Promise<Reply> => spokesman.ask(plea, { taskBook });
  if (prune === "all" && !("answer" in (await ask({ kind: "slot" })))) return false;

  const job: DepartureRequest = {
    run: generatedName(`${splitId(taskBook).name}-prune`),
    taskBook,
    stepTimeoutMs,
    prune: prune === "all" ? "all" : "none",
    successors,
  };
  const report = await steward.standAside(taskBook, () =>
    parts.floor.holding(() => engine.depart(job, { ask })),
  );
  const patience = { timeoutMs: 0, signal };
  if (!report.problem) await plead({ ask }, { kind: "unslot" }, patience);
  for (const news of newsIn(taskBook, report)) await herald.raise(news);
  return true;
}

function newsIn(taskBook: string, { steps, problem, orphans = [] }: NodeReport): News[] {
  const pruned = steps.filter(({ diff }) => diff).map(({ name }) => ({ step: name, id: "" }));
  const left = orphans.map(({ step, id, reason }) => ({ step, id, note: reason }));
  const failed = problem ? [{ step: "what it managed", id: "", note: problem.message }] : [];
  return [
    ...(pruned.length > 0 ? [newsOf(taskBook, "prune/succeeded", "has left:", pruned)] : []),
    ...(problem ? [newsOf(taskBook, "prune/failed", "has left, and could not prune", failed)] : []),
    ...(left.length > 0
      ? [newsOf(taskBook, "prune/orphaned", "has left, and orphaned", left)]
      : []),
  ];
}
