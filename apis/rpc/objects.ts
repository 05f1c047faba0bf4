// Objects to and from their protobuf messages.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Object$, ObjectSchema } from "../generated/tend/v1alpha/objects_pb.ts";
import { API_VERSION, type TendObject } from "../object.ts";
import { decodeMap, encodeValue } from "../values/codec.ts";
import type { Positions, Source } from "../values/source.ts";

export type ObjectMessage = MessageInitShape<typeof ObjectSchema>;

export function objectToMessage(object: TendObject): ObjectMessage {
  const { kind, metadata, spec, files, source } = object;
  return {
    apiVersion: API_VERSION,
    kind,
    metadata,
    spec: encodeValue(spec),
    files,
    source: source && { file: source.file, positions: JSON.stringify(source.positions) },
  };
}

export function objectFromMessage(message: Object$ | undefined): TendObject {
  const metadata = message?.metadata;
  return {
    kind: message?.kind ?? "",
    metadata: {
      name: metadata?.name ?? "",
      namespace: given(metadata?.namespace),
      displayName: given(metadata?.displayName),
      labels: { ...metadata?.labels },
      annotations: { ...metadata?.annotations },
      uuid: given(metadata?.uuid),
      generation: given(metadata?.generation),
      resourceVersion: given(metadata?.resourceVersion),
      createdAt: given(metadata?.createdAt),
      repository: given(metadata?.repository),
      commit: given(metadata?.commit),
    },
    spec: decodeMap(message?.spec ?? ""),
    status: message?.status ? decodeMap(message.status) : undefined,
    files: message && Object.keys(message.files).length > 0 ? { ...message.files } : undefined,
    source: message?.source && readSource(message.source.file, message.source.positions),
  };
}

/** Protobuf cannot tell a field that is empty from one that was left out. */
function given<Field extends string | number>(field: Field | undefined): Field | undefined {
  return field === "" || field === 0 ? undefined : field;
}

/** Positions only help with messages, so ones that make no sense are dropped. */
function readSource(file: string, text: string): Source | undefined {
  try {
    const positions: unknown = JSON.parse(text);
    return arePositions(positions) ? { file, positions } : undefined;
  } catch {
    return undefined;
  }
}

function arePositions(data: unknown): data is Positions {
  if (!Array.isArray(data) || data.length < 2) return false;
  const isPlace = (part: unknown): boolean => typeof part === "number" && part >>> 0 === part;
  return data.every((part, index) => (index < 2 ? isPlace(part) : arePositions(part)));
}
