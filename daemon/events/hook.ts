// The Webhook kind: Events over HTTP.
import { Hono } from "hono";
import { MAX_EVENT_BYTES } from "../../apis/events.ts";
import type { SpecOf } from "../../apis/kinds/kind.ts";
import { Webhook } from "../../apis/kinds/webhook.ts";
import { decodeText } from "../../apis/manifests/text.ts";
import { Problem } from "../../apis/problem.ts";
import { isMap, textOf, type Value } from "../../apis/values/value.ts";
import { bodyOf } from "../http/body.ts";
import { requireProof, tokenIn } from "../http/signatures.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { emitEvent } from "./emitting.ts";

/** Each names a delivery, and stays the same when it is sent again. */
const DELIVERY_HEADERS = ["idempotency-key", "x-github-delivery", "x-gitlab-event-uuid"];
const LONGEST_SUMMARY = 500;

export function eventHook(state: State, peer: PeerParts): Hono {
  const routes = new Hono();
  routes.post("/hooks/events/:namespace/:name", async ({ req }) => {
    const { namespace, name } = req.param();
    const { headers } = req.raw;
    const body = await bodyOf(req.raw, MAX_EVENT_BYTES);
    await state.sync();
    const webhook = state.world.find(Webhook, namespace, name);
    const spec = webhook && specIn(Webhook, webhook);
    requireProof(headers, body, await tokenIn(peer, namespace, spec?.secret));
    if (!webhook || !spec) throw new Error("a webhook that does not exist was proven");
    if (headers.get("x-github-event") === "ping") return Response.json({});

    const data = await dataIn(body);
    const delivery = DELIVERY_HEADERS.map((header) => headers.get(header)).find(Boolean);
    const event = await emitEvent(
      state,
      namespace,
      { type: spec.event, ...fieldsIn(data, spec), data, labels: webhook.metadata.labels },
      delivery ? `${webhook.metadata.uuid}/${delivery}` : undefined,
    );
    return Response.json({ namespace, name: event.name }, { status: 202 });
  });
  return routes;
}

async function dataIn(body: Buffer): Promise<Value | undefined> {
  const { readEventData } = await import("../../engine/event-data.ts");
  const text = decodeText(body, "the request's body");
  return text.trim() === "" ? undefined : readEventData(text, "the request's body");
}

function fieldsIn(
  data: Value | undefined,
  { nodeFrom, summaryFrom }: SpecOf<typeof Webhook>,
): { node?: string; summary: string } {
  const node = textAt(data, nodeFrom);
  // Without its node, a Trigger would run its TaskBooks on all of their targets.
  if (nodeFrom !== undefined && node === undefined) {
    const message = `the JSON has no field ${nodeFrom}, which names the node`;
    throw new Problem({ code: "InvalidValue", message, remedy: 'Send it, or change "nodeFrom".' });
  }
  return { node, summary: textAt(data, summaryFrom)?.slice(0, LONGEST_SUMMARY) ?? "" };
}

function textAt(data: Value | undefined, path: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  let part = data;
  for (const key of path.split(".")) {
    part = isMap(part) ? part.get(key) : Array.isArray(part) ? part[Number(key)] : undefined;
  }
  return textOf(part);
}
