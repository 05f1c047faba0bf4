import { DEFAULT_NAMESPACE, type Action, type Reference } from "../../apis/object.ts";
import { paintStatus } from "./status-words.ts";

export type ObjectChange = Reference & { action: Action; diff?: string };

/** `taskbook/web created`, as kubectl says it. */
export function formatChange(
  { kind, namespace, name, action }: ObjectChange,
  isPlan = false,
): string {
  const place = namespace === "" || namespace === DEFAULT_NAMESPACE ? "" : ` in ${namespace}`;
  const verb = isPlan && action !== "unchanged" ? "would be " : "";
  return `${kind.toLowerCase()}/${name}${place} ${verb}${paintStatus(action)}`;
}

/** The shape of a change in `-o json`. */
export function changeData({ kind, namespace, name, action, diff }: ObjectChange): object {
  return { kind, namespace: namespace || undefined, name, action, diff };
}
