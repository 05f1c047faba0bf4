import { randomUUID } from "node:crypto";
import { Joining } from "../../apis/generated/tend/v1alpha/cluster_pb.ts";
import type { Place } from "../../apis/kinds/node.ts";
import { hasCode, Problem } from "../../apis/problem.ts";
import { Connection } from "../../client/connection.ts";
import { Home } from "../home/home.ts";
import type { Enrolment } from "../home/settings.ts";
import { parseRecord } from "../state/records.ts";
import { createNodeKeys, withPrivateKeys } from "./enrolment.ts";
import type { JoinToken } from "./token.ts";

type Applicant = Place & { name: string };

/** Spends a token, and makes the new node's data folder. Its private keys never leave it. */
export async function joinCluster(
  token: JoinToken,
  folder: string,
  { listen, ...applicant }: Applicant & { listen?: string },
): Promise<Home> {
  const enrolment = await apply(token, applicant);
  return Home.create(folder, { ...enrolment, settings: { ...enrolment.settings, listen } });
}

/** Gives a node new certificates, and keeps all that it knows of its host. */
export async function rejoinCluster(token: JoinToken, home: Home): Promise<Home> {
  const enrolment = await apply(token, home.settings);
  if (enrolment.settings.cluster !== home.settings.cluster) {
    const message = `${home.folder} belongs to another cluster than this token`;
    throw new Problem({ code: "Refused", message, remedy: "Check --data-dir, and the context." });
  }
  home.renew(enrolment);
  return home;
}

async function apply(token: JoinToken, { name, address, port }: Applicant): Promise<Enrolment> {
  const { endpoints, credentials, expiresAt } = token;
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
    return withPrivateKeys(parseRecord<Enrolment>(response.enrolment), privateKeys);
  } catch (cause) {
    const isShutOut = hasCode(cause, "Unreachable", "Unauthenticated");
    if (!isShutOut || expiresAt > new Date().toISOString()) throw cause;
    const remedy = 'Get a new one with "tend invite".';
    throw new Problem({ code: "Denied", message: "this join token has expired", remedy, cause });
  } finally {
    connection.close();
  }
}
