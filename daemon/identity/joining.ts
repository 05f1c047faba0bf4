import { randomUUID } from "node:crypto";
import { Joining } from "../../apis/generated/tend/v1alpha/cluster_pb.ts";
import type { Place } from "../../apis/kinds/node.ts";
import { hasCode, Problem } from "../../apis/problem.ts";
import { Connection } from "../../client/connection.ts";
import { Home } from "../home/home.ts";
import type { Enrolment } from "../home/settings.ts";
import { parseRecord } from "../state/records.ts";
import { createNodeKeys, withPrivateKeys } from "./enrolment.ts";
import { decodeToken } from "./token.ts";

/** Spends a token, and makes the new node's data folder. Its private keys never leave it. */
export async function joinCluster(
  token: string,
  folder: string,
  { name, address, port, listen }: Place & { name: string; listen?: string },
): Promise<Home> {
  const { endpoints, credentials, expiresAt } = decodeToken(token);
  const { publicKeys, privateKeys } = createNodeKeys();
  const connection = new Connection({ endpoints, credentials });
  try {
    const request = {
      name,
      address,
      port,
      attempt: randomUUID(),
      publicKey: publicKeys.node,
      storePublicKey: publicKeys.store,
    };
    const response = await connection.call(Joining.method.join, request);
    const enrolment = withPrivateKeys(parseRecord<Enrolment>(response.enrolment), privateKeys);
    return Home.create(folder, { ...enrolment, settings: { ...enrolment.settings, listen } });
  } catch (cause) {
    // Once its certificate has expired too, the peers hang up without saying why.
    if (!hasCode(cause, "Unreachable") || expiresAt > new Date().toISOString()) throw cause;
    const remedy = 'Get a new one with "tend invite".';
    throw new Problem({ code: "Denied", message: "this join token has expired", remedy, cause });
  } finally {
    connection.close();
  }
}
