import type { SpecOf } from "../../apis/kinds/kind.ts";
import { Node, type Place } from "../../apis/kinds/node.ts";
import { readObject } from "../../apis/manifests/document.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { API_VERSION } from "../../apis/object.ts";
import type { Labels } from "../../apis/selector.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { Sourced } from "../../apis/values/source.ts";
import { editOf } from "../objects/edits.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";

export interface Newcomer extends Place {
  name: string;
  roles: string[];
  labels: Labels;
  forwardedFrom?: Place;
  plainHttp?: boolean;
}

/** The Node object of a newcomer. Throws if its name, address, port, roles or labels are invalid. */
export function nodeRecordOf(newcomer: Newcomer): ObjectRecord {
  const { name, labels, roles, address, port, forwardedFrom, plainHttp } = newcomer;
  const document = mapFromPlain({
    apiVersion: API_VERSION,
    kind: Node.name,
    metadata: { name, labels },
    spec: {
      roles,
      address,
      port,
      ...(forwardedFrom && { forwardedFrom }),
      ...(plainHttp && { plainHttp }),
    },
  });
  const node = readObject(new Sourced(document));
  specOf(Node, node);
  return editOf(node).record;
}

/** The same Node with other roles, or at another place. */
export function withNodeSpec(
  node: ObjectRecord,
  changes: Partial<SpecOf<typeof Node>>,
): ObjectRecord {
  const { name, labels } = node.metadata;
  const { body } = nodeRecordOf({ name, labels, ...specIn(Node, node), ...changes });
  return editOf({ ...node, spec: decodeMap(body.spec) }, node).record;
}

export function withControl(node: ObjectRecord, isControl: boolean): ObjectRecord {
  const others = specIn(Node, node).roles.filter((role) => role !== "control");
  return withNodeSpec(node, { roles: isControl ? ["control", ...others] : others });
}
