import { NodeSecrets } from "../../apis/generated/tend/v1alpha/secrets_pb.ts";
import type { SecretView } from "../../apis/secrets/view.ts";
import type { Connection } from "../../client/connection.ts";
import { parseRecord } from "../state/records.ts";
import type { InquiryRequest } from "./engine-messages.ts";

/** What this node may read in a namespace now. It must stay in memory. */
export async function fetchSecrets(
  connection: Connection,
  namespace: string,
): Promise<SecretView[]> {
  return parseRecord((await connection.call(NodeSecrets.method.read, { namespace })).views);
}

export async function withSecrets(
  inquiry: InquiryRequest,
  connection: Connection,
): Promise<InquiryRequest> {
  if (!inquiry.needsSecrets) return inquiry;
  const views = await fetchSecrets(connection, inquiry.book.namespace);
  return { ...inquiry, inputs: inputsWith(inquiry.inputs, views) };
}

/** Adds to the JSON text of a node's inputs. */
export function inputsWith(inputs: string, secretViews: SecretView[] | undefined): string {
  return secretViews ? JSON.stringify({ ...parseRecord<object>(inputs), secretViews }) : inputs;
}
