import { requireSummary } from "../../apis/tofu-state.ts";
import type { Sealer } from "../identity/sealing.ts";
import { isOwed } from "../runs/gates.ts";
import { hasNodeEnded } from "../runs/run-records.ts";
import { splitId } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { SavedState, TofuStateRecord } from "./records.ts";

export interface Safe {
  state: State;
  sealer: Sealer;
}

type Holder = NonNullable<TofuStateRecord["holder"]>;

export async function sealState(
  { state, sealer }: Safe,
  content: string,
  by: string,
): Promise<SavedState> {
  const summary = requireSummary(content);
  const blob = await state.blobs.put(await sealer.seal(Buffer.from(content)));
  return { ...summary, blob, by, at: new Date().toISOString() };
}

export async function openState(
  { state, sealer }: Safe,
  saved: SavedState | undefined,
): Promise<string | undefined> {
  return saved && (await sealer.open(await state.blobs.get(saved.blob))).toString();
}

/** `lost` is a node that is out of touch, and may be working still. */
export function standingOf({ cache }: State, { job, node }: Holder): "working" | "lost" | "ended" {
  if (!isOwed(cache, job, node)) return "ended";
  return hasNodeEnded(cache, job, node) ? "lost" : "working";
}

export function describeHolder({ job, node }: Holder): string {
  return `the run ${splitId(job).name} on ${node}`;
}
