// One call of the Function of a Trigger or a CronJob.
import { FIRST_BAD_STATUS } from "../../apis/http-status.ts";
import { printJson } from "../../apis/manifests/print.ts";
import { referenceTo } from "../../apis/object.ts";
import { hasCode, messageOf } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import type { Leadership } from "../controllers/controller.ts";
import { invokeFunction } from "../functions/invoking.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Failure } from "./webhook-call.ts";

/** It is tried again only if it is certain that the Function has not been run. */
export async function callFunction(
  { state, gossip, peer, term }: Leadership,
  starter: ObjectRecord,
  { name, id, event }: { name: string; id: string; event: string },
): Promise<Failure | undefined> {
  const call = {
    function: `${referenceTo(starter).namespace}/${name}`,
    method: "POST",
    headers: { "content-type": "application/json", "idempotency-key": id },
    body: Buffer.from(printJson(decodeMap(event))),
  };
  try {
    const reply = await invokeFunction(
      { state, gossip, questions: peer.questions },
      call,
      term.signal,
    );
    if (!reply) return { reason: "no ingress node is up to call its Function", isFinal: false };
    if (reply.status < FIRST_BAD_STATUS) return undefined;
    return { reason: `its Function answered ${reply.status}`, isFinal: !reply.isUnstarted };
  } catch (error) {
    return { reason: messageOf(error), isFinal: !hasCode(error, "NoQuorum") };
  }
}
