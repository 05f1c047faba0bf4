// The objects of the Environment `system`, which is the record of what `tend bootstrap` has made.
import { SYSTEM_NAMESPACE, type TendObject } from "../../apis/object.ts";
import { hasCode } from "../../apis/problem.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { Client } from "../../client/client.ts";

export const SYSTEM = { namespace: SYSTEM_NAMESPACE, name: "system" };
export const CONTROL_PLANE = "control-plane";

export function systemObject(kind: string, name: string, spec: object): TendObject {
  const metadata = { name, namespace: SYSTEM_NAMESPACE, labels: {}, annotations: {} };
  return { kind, metadata, spec: mapFromPlain(spec) };
}

export function systemResource(name: string, spec: object): TendObject {
  return systemObject("Resource", name, { environment: SYSTEM.name, ...spec });
}

export async function findObject(
  client: Client,
  reference: Parameters<Client["get"]>[0],
): Promise<TendObject | undefined> {
  try {
    return await client.get(reference);
  } catch (error) {
    if (hasCode(error, "NotFound")) return undefined;
    throw error;
  }
}

/** The same object with these fields, and all else that an operator has given it. */
export function amended({ kind, metadata, spec, files }: TendObject, fields: object): TendObject {
  return { kind, metadata, files, spec: new Map([...spec, ...mapFromPlain(fields)]) };
}
