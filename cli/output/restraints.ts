import { DEFAULT_NAMESPACE, type Reference } from "../../apis/object.ts";
import { HOLD_KIND, type Pause, type Restraints, type Slot } from "../../apis/restraints.ts";
import { colors, oneLine } from "./terminal.ts";
import { ageOf, timeLeft } from "./times.ts";

/** As a command takes it. */
export function asArguments({ namespace, name }: Pick<Reference, "namespace" | "name">): string {
  return namespace === "" || namespace === DEFAULT_NAMESPACE ? name : `${name} -n ${namespace}`;
}

export function subjectOf(reference: Reference): string {
  return `${reference.kind.toLowerCase()} ${asArguments(reference)}`;
}

export function formatPause({ by, until, reason }: Pause): string {
  return oneLine(`by ${by}, for another ${timeLeft(until)}: ${reason}`);
}

export function holderOf({ run, namespace, taskBook }: Slot): string {
  return run === "repair"
    ? `a repair of ${asArguments({ namespace, name: taskBook })}`
    : asArguments({ namespace, name: run });
}

export function formatSlot(slot: Slot): string {
  const held = `${slot.node} is held by ${holderOf(slot)}, for ${ageOf(slot.since)}`;
  if (!slot.isStuck) return held;
  return `${held}; that run did not succeed there, so mend it or "tend release ${slot.node}"`;
}

/** Labelled lines, or none. */
export function formatRestraints({ pauses, slots }: Restraints): string[] {
  const paused = (pause: Pause): string =>
    pause.kind === HOLD_KIND
      ? oneLine(`the whole cluster, ${pause.reason} by ${pause.by}; "tend resume" ends that`)
      : `${subjectOf(pause)}, ${formatPause(pause)}`;
  const paint = ({ isStuck }: Slot): typeof colors.red => (isStuck ? colors.red : colors.yellow);
  return [
    ...pauses.map((it) => `${colors.yellow("Paused:")}  ${paused(it)}`),
    ...slots.map((it) => `${paint(it)("Slot:")}    ${formatSlot(it)}`),
  ];
}
