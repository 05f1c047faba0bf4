// Pauses and slots from their protobuf messages.
import type * as wire from "../apis/generated/tend/v1alpha/runs_pb.ts";
import type { Pause, Restraints, Slot } from "../apis/restraints.ts";

export function pauseFrom(message: wire.PauseState | undefined): Pause {
  const { kind = "", namespace = "", name = "", reason = "", by = "", until = "" } = message ?? {};
  return { kind, namespace, name, reason, by, until };
}

export function slotFrom({ node, namespace, taskBook, run, since, isStuck }: wire.Slot): Slot {
  return { node, namespace, taskBook, run, since, isStuck };
}

export function restraintsFrom({ pauses, slots }: wire.ListRestraintsResponse): Restraints {
  return { pauses: pauses.map(pauseFrom), slots: slots.map(slotFrom) };
}
