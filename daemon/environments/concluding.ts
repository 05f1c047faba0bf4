import { LIMITS } from "../../apis/limits.ts";
import { referenceTo } from "../../apis/object.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import type { PinReader } from "../runs/jobs.ts";
import type { State } from "../state/state.ts";
import { nodesInDoubt } from "./doubt.ts";
import { harvestOf, mergedOutputs } from "./harvest.ts";
import { inputsOfRun } from "./inputs.ts";
import type { Member } from "./layout.ts";
import type { Move } from "./moves.ts";
import type { ProvisionRecord } from "./records.ts";

/**
 * The move of a Resource whose Run has ended, or whose last node has reported after all. What a
 * failed one recorded is kept, as its `destroy` may need it.
 */
export async function conclude(
  state: State,
  pins: PinReader,
  member: Member,
  before: ProvisionRecord,
): Promise<Move> {
  const run = { ...referenceTo(member.record), name: before.run ?? "" };
  const harvest = await harvestOf(state, run);
  const ended = {
    ...before,
    since: new Date().toISOString(),
    isInDoubt: nodesInDoubt(state, member, before.run).length > 0 || undefined,
    isUntouched: (before.isUntouched && !harvest.wasBegun) || undefined,
  };
  const isOfDestroy = before.fingerprint === undefined;
  if (isOfDestroy) {
    const { failure: reason } = harvest;
    const outcome = reason
      ? ({ phase: "failed", reason } as const)
      : ({ phase: "down", outputs: undefined } as const);
    return { member, next: { ...ended, ...outcome } };
  }

  const { merged, clash } = mergedOutputs(harvest);
  const earlier = harvest.failure === undefined ? [] : decodeMap(before.outputs ?? "");
  const outputs = encodeValue(new Map([...earlier, ...merged]));
  if (Buffer.byteLength(outputs) > LIMITS.outputBytes) {
    const reason = `its outputs hold more than ${LIMITS.outputBytes / 1024} KiB`;
    return { member, next: { ...ended, phase: "failed", reason } };
  }
  const reason = harvest.failure ?? clash;
  if (reason !== undefined) return { member, next: { ...ended, phase: "failed", outputs, reason } };
  const inputs = await inputsOfRun(state, pins, run);
  return { member, next: { ...ended, phase: "up", outputs, inputs } };
}
