import { Hono } from "hono";
import type { State } from "../state/state.ts";

/** For a load balancer in front of the control peers. */
export function healthHook(state: State): Hono {
  const routes = new Hono();
  routes.get("/healthz", (context) =>
    state.isWell ? context.text("ok\n") : context.text("unwell\n", 503),
  );
  return routes;
}
