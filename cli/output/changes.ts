import { DEFAULT_NAMESPACE, type Action, type Reference } from "../../apis/object.ts";
import type { KeyChange } from "../../apis/secrets/view.ts";
import { paintStatus } from "./status-words.ts";
import { oneLine } from "./terminal.ts";

export type ObjectChange = Reference & { action: Action; diff?: string; keys?: KeyChange[] };

export function formatReference({ kind, namespace, name }: Reference): string {
  const place = namespace === "" || namespace === DEFAULT_NAMESPACE ? "" : ` in ${namespace}`;
  return `${kind.toLowerCase()}/${name}${place}`;
}

/** `taskbook/web created`, as kubectl says it. */
export function formatChange(
  { action, keys = [], ...reference }: ObjectChange,
  isPlan = false,
): string {
  const verb = isPlan && action !== "unchanged" ? "would be " : "";
  const details = keys.map((it) => `${oneLine(it.key)} ${it.action}`).join(", ");
  const line = `${formatReference(reference)} ${verb}${paintStatus(action)}`;
  return details ? `${line} (${details})` : line;
}

/** The shape of a change in `-o json`. */
export function changeData({ kind, namespace, name, action, diff, keys }: ObjectChange): object {
  return { kind, namespace: namespace || undefined, name, action, diff, keys };
}
