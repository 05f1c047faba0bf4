// Comments, kept beside the lists and maps that they stand in, from reading until writing.
import type { Remark } from "../../apis/manifests/print-yaml.ts";
import { isMap, type Value, type ValueMap } from "../../apis/values/value.ts";

export type { Remark };
export type Container = ValueMap | Value[];
/** A map's key or a list's index. `END` stands for what follows the last. */
export type Slot = string | number;
export const END = -1;

const REMARKS = new WeakMap<Container, Map<Slot, Remark>>();

export function remarkAt(container: Container, slot: Slot): Remark | undefined {
  return REMARKS.get(container)?.get(slot);
}

export function setRemark(container: Container, slot: Slot, remark: Remark | undefined): void {
  if (!remark) return;
  const remarks = REMARKS.get(container) ?? new Map<Slot, Remark>();
  REMARKS.set(container, remarks.set(slot, remark));
}

/** A comment of the importer's own, in lines of any length. */
export function comment(text: string): string {
  return text.replace(/^/gm, " ");
}

/** Gives a container that was made from another, with the same keys, the comments of that one. */
export function withRemarksOf<Made extends Container>(from: Container, made: Made): Made {
  for (const [slot, remark] of REMARKS.get(from) ?? []) setRemark(made, slot, remark);
  return made;
}

/** All that stand anywhere inside a value. */
export function remarksWithin(value: Value): Remark[] {
  if (!Array.isArray(value) && !isMap(value)) return [];
  const parts = [...value.entries()].flatMap(([slot, part]) => [
    remarkAt(value, slot) ?? [],
    remarksWithin(part),
  ]);
  return [...parts, remarkAt(value, END) ?? []].flat();
}
