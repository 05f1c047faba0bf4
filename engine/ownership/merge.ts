import { mergeFields } from "../module/merge-fields.ts";
import type { Change, ResourceKind } from "../module/resource.ts";
import { isSame } from "./same.ts";

/** `current` without a change to one part. Undefined if that cannot be told from later changes. */
export function withoutChange(
  kind: ResourceKind,
  change: Change,
  part: string,
  current: unknown,
): unknown {
  if (isSame(current, change.after)) return change.before;
  if (isSame(current, change.before)) return current;
  if (kind.undo?.merge) return kind.undo.merge(change, current, part);
  if (change.before === null) return part === "whole" ? null : undefined;
  return mergeFields(change.before, change.after, current);
}
