import { Hono } from "hono";
import { Repository } from "../../apis/kinds/repository.ts";
import { MiB } from "../../apis/limits.ts";
import { messageOf } from "../../apis/problem.ts";
import { bodyOf } from "../http/body.ts";
import { requireProof } from "../http/signatures.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { askForSync } from "./requests.ts";

const MOST_BYTES = 4 * MiB;

/** A webhook only hastens the next poll. Nothing in its body is believed, so a replay does no harm. */
export function repositoryHook(state: State, { secrets, log }: PeerParts): Hono {
  async function tokenOf(namespace: string, name: string): Promise<string | undefined> {
    const repository = state.world.find(Repository, namespace, name);
    const secret = repository && specIn(Repository, repository).webhookSecret;
    if (secret === undefined) return undefined;
    try {
      return (await secrets.valuesOf(namespace, secret)).get("token")?.replace(/\r?\n$/, "");
    } catch (error) {
      log.debug({ repository: name, reason: messageOf(error) }, "a webhook has no secret");
      return undefined;
    }
  }

  return new Hono().post("/hooks/repositories/:namespace/:name", async (context) => {
    const { namespace, name } = context.req.param();
    const body = await bodyOf(context.req.raw, MOST_BYTES);
    await state.sync();
    requireProof(context.req.raw.headers, body, await tokenOf(namespace, name));
    await askForSync(state, { namespace, name });
    return context.json({ repository: name, namespace }, 202);
  });
}
