import { Agents, type AttachRequest } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Run } from "../../apis/kinds/run.ts";
import { Problem } from "../../apis/problem.ts";
import { nodeSummaryFromMessage } from "../../apis/rpc/reports.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { toPlain } from "../../apis/values/plain.ts";
import type { Read } from "../../engine/job.ts";
import { Allowance } from "../access/allowance.ts";
import { revisit } from "../runs/applied.ts";
import { Dispatcher } from "../runs/dispatch.ts";
import { PinReader } from "../runs/jobs.ts";
import type { Noticeboard } from "../runs/noticeboard.ts";
import { progressWaitMs, type ProgressHub } from "../runs/progress.ts";
import { storeReport } from "../runs/reporting.ts";
import { runId } from "../runs/run-records.ts";
import { withoutHeld } from "../runs/shared-inputs.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import { splitId, type NodeRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { streaming, unary, type Route } from "./route.ts";

const LARGEST_REPORT_CHARACTERS = 64 * 1024;
const LONGEST_TIME = 30;
const DESCRIPTIONS = { perSecond: 1, burst: 20 };

/** Every call is about the caller's own node, whose name comes from its certificate alone. */
export function agentRoutes(
  state: State,
  hub: ProgressHub,
  noticeboard: Noticeboard,
  secrets: SecretStore,
): Route[] {
  const pins = new PinReader(state.blobs);
  const dispatcher = new Dispatcher(state, pins, secrets);
  const descriptions = new Allowance();

  return [
    streaming(Agents.method.attach, async function* (request, { caller, signal }) {
      await state.sync();
      await recordNode(state, descriptions, caller.name, request);
      yield* noticeboard.noticesFor(caller.name, signal);
    }),

    unary(Agents.method.describe, async (request, { caller }) => {
      await recordNode(state, descriptions, caller.name, request);
      return {};
    }),

    unary(Agents.method.revisit, async ({ job, taskBook, hasChanged }, { caller }) => ({
      isCurrent: await revisit(state, { id: job, taskBook, node: caller.name, hasChanged }),
    })),

    unary(Agents.method.claim, async ({ job: id, attempt, held }, { caller }) => {
      const claim = await dispatcher.claim(id, caller.name, attempt);
      if (claim.kind === "over") return {};
      if (claim.kind === "interrupted")
        return { outcome: { case: "interrupted" as const, value: claim.journalKey } };

      const { book: taskBook, stepTimeoutMs } = claim.job;
      const run = state.cache.objects.get(runId(id));
      const value = {
        run: splitId(id).name,
        journalKey: claim.journalKey,
        subject: `${splitId(id).namespace}/${claim.job.taskBook}`,
        taskBook,
        stepTimeoutMs,
        isTriggered: run && specIn(Run, run).reason === "triggered",
        inputs: JSON.stringify(claim.briefing.own),
        shared: withoutHeld(claim.briefing.shared, held),
        progressWaitMs: progressWaitMs(claim.job.nodes.length),
      };
      return { outcome: { case: "assignment" as const, value } };
    }),

    unary(Agents.method.fetch, async ({ job, digest }, { caller }) => ({
      content: await dispatcher.fetch(job, caller.name, digest),
    })),

    unary(Agents.method.reportProgress, (report, { caller }) => {
      if (dispatcher.awaits(report.job, caller.name)) hub.publish({ ...report, node: caller.name });
      return Promise.resolve({});
    }),

    unary(Agents.method.reportResult, async ({ job, report, reads }, { caller }) => {
      const names = reads?.names as Read[] | undefined;
      if (!report) return {};
      await storeReport(state, pins, {
        id: job,
        node: caller.name,
        report: nodeSummaryFromMessage(report),
        stepsText: report.steps,
        reads: names,
      });
      hub.forget(job, caller.name);
      return {};
    }),
  ];
}

/** Stored only when it changes: an attachment by itself is no write. */
async function recordNode(
  state: State,
  allowance: Allowance,
  name: string,
  request: AttachRequest,
): Promise<void> {
  const { version, trustNumber } = request;
  const certificateExpiresAt = request.certificateExpiresAt.slice(0, LONGEST_TIME);
  if (request.facts.length + version.length > LARGEST_REPORT_CHARACTERS) {
    const message = "a node's facts may hold at most 64 KiB";
    throw new Problem({ code: "LimitExceeded", message, remedy: "Report fewer." });
  }
  const { nodes } = state.cache;
  const facts = toPlain(decodeMap(request.facts));
  const record = { version, trustNumber, certificateExpiresAt, facts } as NodeRecord;
  if (JSON.stringify(nodes.get(name)) === JSON.stringify(record)) return;
  allowance.spend(name, DESCRIPTIONS);
  await state.commitShared({ guards: [], operations: [nodes.put(name, record)] });
}
