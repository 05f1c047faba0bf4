// The dashboard's page, and signing in to it. All that it shows comes from the REST API.
import { Hono } from "hono";
import { Allowance } from "../access/allowance.ts";
import { Sessions } from "../access/sessions.ts";
import { bodyOf } from "../http/body.ts";
import type { Visit } from "../http/server.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { State } from "../state/state.ts";
import { Assets } from "./assets.ts";

const LONGEST_CODE_BYTES = 1024;
/** Each asks the store, which a stranger must not set off at will. */
const SIGN_INS = { perSecond: 2, burst: 30 };

export function dashboardHook(state: State, peer: PeerParts): Hono {
  const assets = new Assets();
  const sessions = new Sessions(state, peer);
  const signIns = new Allowance();
  const routes = new Hono();

  routes.get("/", (context) => context.redirect("/ui/"));

  routes.get("/ui/*", ({ req }) => assets.respond(req.path.slice("/ui/".length), req.raw.headers));

  routes.post("/ui/session", async (context) => {
    signIns.spend(`the address ${(context.env as Visit).proof.address}`, SIGN_INS);
    const code = (await bodyOf(context.req.raw, LONGEST_CODE_BYTES)).toString();
    return context.json(await sessions.redeem(code), 201, { "cache-control": "no-store" });
  });

  routes.delete("/ui/session", async (context) => {
    await sessions.end((context.env as Visit).proof.token ?? "");
    return context.body(null, 204);
  });

  return routes;
}
