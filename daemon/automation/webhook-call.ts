// One call of a Trigger's webhook.
import { Trigger, webhookUrl } from "../../apis/kinds/trigger.ts";
import { printJson } from "../../apis/manifests/print.ts";
import { referenceTo } from "../../apis/object.ts";
import { hasCode, messageOf, systemCodeOf } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { textOf } from "../../apis/values/value.ts";
import { SIGNATURE_HEADER, signatureOf } from "../http/signatures.ts";
import { VERSION } from "../installation.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";

const CALL_TIMEOUT_MS = 10_000;
const PASSING_STATUSES = [408, 425, 429];

/** It never holds the URL or a header, which may be secret. */
export interface Failure {
  reason: string;
  isFinal: boolean;
}

interface Call {
  trigger: ObjectRecord;
  /** The same in each attempt, so that the receiver can tell a repeat. */
  id: string;
  event: string;
}

export async function callWebhook(
  peer: PeerParts,
  call: Call,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  let request: Request;
  try {
    request = await requestOf(peer, call);
  } catch (error) {
    return { reason: messageOf(error), isFinal: hasCode(error, "Template", "Undefined") };
  }

  const timeout = AbortSignal.timeout(CALL_TIMEOUT_MS);
  try {
    const response = await fetch(request, { signal: AbortSignal.any([signal, timeout]) });
    await response.body?.cancel();
    const { ok, status } = response;
    const isFinal = status < 500 && !PASSING_STATUSES.includes(status);
    return ok ? undefined : { reason: `its webhook answered ${status}`, isFinal };
  } catch (error) {
    const code = timeout.aborted ? "no answer in time" : systemCodeOf((error as Error).cause);
    return { reason: `its webhook cannot be reached (${code ?? "no connection"})`, isFinal: false };
  }
}

async function requestOf({ secrets, sifter }: PeerParts, call: Call): Promise<Request> {
  const { trigger, id, event } = call;
  const { secret, url: openUrl, body: template } = specIn(Trigger, trigger).webhook ?? {};
  const { namespace } = referenceTo(trigger);
  const hidden = secret ? await secrets.valuesOf(namespace, secret) : new Map<string, string>();
  const url = webhookUrl(openUrl ?? hidden.get("url")?.trim() ?? "");
  if (url === undefined) throw new Error("its webhook has no http or https URL");

  const body =
    template === undefined ? plainBody(call) : await sifter.word({ trigger: trigger.body, event });
  const [token, authorization] = ["token", "authorization"].map((key) => hidden.get(key)?.trim());
  if (/[^ -~]/.test(authorization ?? ""))
    throw new Error("its authorization is not one plain line");
  const headers = {
    "content-type": "application/json",
    "user-agent": `tend/${VERSION}`,
    "idempotency-key": id,
    ...(token && { [SIGNATURE_HEADER]: signatureOf(body, token) }),
    ...(authorization && { authorization }),
  };
  // A redirect could take the signed body anywhere.
  return new Request(url, { method: "POST", headers, body, redirect: "manual" });
}

/** Chat services show `text`. */
function plainBody({ trigger, event: written }: Call): string {
  const event = decodeMap(written);
  const [type, node, summary] = ["type", "node", "summary"].map((key) => textOf(event.get(key)));
  const text = [type, node && ` on ${node}`, summary && `: ${summary}`].join("");
  const { namespace, name } = referenceTo(trigger);
  return printJson(mapFromPlain({ text, trigger: name, namespace, event }));
}
