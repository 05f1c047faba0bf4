import { Hono } from "hono";
import { Repository } from "../../apis/kinds/repository.ts";
import { MiB } from "../../apis/limits.ts";
import { bodyOf } from "../http/body.ts";
import { requireProof, tokenIn } from "../http/signatures.ts";
import type { PeerParts } from "../peer-parts.ts";
import { holdOf } from "../runs/hold.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { askForSync } from "./requests.ts";

const MOST_BYTES = 4 * MiB;

/** A webhook only hastens the next poll. Nothing in its body is believed, so a replay does no harm. */
export function repositoryHook(state: State, peer: PeerParts): Hono {
  const routes = new Hono();
  routes.post("/hooks/repositories/:namespace/:name", async (context) => {
    const { namespace, name } = context.req.param();
    const body = await bodyOf(context.req.raw, MOST_BYTES);
    await state.sync();
    const repository = state.world.find(Repository, namespace, name);
    const secret = repository && specIn(Repository, repository).webhookSecret;
    requireProof(context.req.raw.headers, body, await tokenIn(peer, namespace, secret));
    if (!holdOf(state.cache)) await askForSync(state, { namespace, name });
    return context.json({ repository: name, namespace }, 202);
  });
  return routes;
}
