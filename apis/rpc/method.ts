import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from "@bufbuild/protobuf";

/** The trailer in which a control peer lists the addresses of all of them. */
export const PEERS_TRAILER = "tend-peers";
/** The trailer by which a control peer tells a user to renew their certificate. */
export const RENEW_TRAILER = "tend-renew";
/** The trailer with the digest of the CAs to trust, for a caller that has no certificate to renew. */
export const TRUST_TRAILER = "tend-trust";
/** The trailer in which a failed call carries its Problems message. */
export const PROBLEMS_TRAILER = "tend-problems-bin";

export function pathOf(method: DescMethod): string {
  return `/${method.parent.typeName}/${method.name}`;
}

/** Such as `Objects/Apply`. */
export function shortNameOf(path: string): string {
  return path.slice(path.lastIndexOf(".") + 1);
}

export function serializer<Schema extends DescMessage>(
  schema: Schema,
): (message: MessageInitShape<Schema>) => Buffer {
  return (message) => {
    const bytes = toBinary(schema, create(schema, message));
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  };
}

export function deserializer<Schema extends DescMessage>(
  schema: Schema,
): (bytes: Buffer) => MessageShape<Schema> {
  return (bytes) => fromBinary(schema, bytes);
}
