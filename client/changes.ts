// What an apply, a plan or a sync does to objects, from its protobuf messages.
import type { ObjectChange } from "../apis/generated/tend/v1alpha/objects_pb.ts";
import type { Action, Reference, TendObject } from "../apis/object.ts";
import { objectFromMessage } from "../apis/rpc/objects.ts";
import type { KeyChange } from "../apis/secrets/view.ts";

export interface Change extends Reference {
  action: Action;
  /** In a plan, the object as it is now, if it would be configured. */
  previous?: TendObject;
  /** In the plan of a Repository, the object as it would be. */
  next?: TendObject;
  /** For a Secret, the keys whose values change. */
  keys?: KeyChange[];
}

export function referenceFrom(reference: Reference | undefined): Reference {
  const { kind = "", namespace = "", name = "" } = reference ?? {};
  return { kind, namespace, name };
}

export function changeFrom({ object, action, previous, next, keys }: ObjectChange): Change {
  const change: Change = { ...referenceFrom(object), action: action as Action };
  if (keys.length > 0) change.keys = keys.map(({ key, action }) => ({ key, action }) as KeyChange);
  if (previous) change.previous = objectFromMessage(previous);
  if (next) change.next = objectFromMessage(next);
  return change;
}
