import { Hono } from "hono";
import { asProblem, Problem } from "../../apis/problem.ts";
import type { Log } from "../log.ts";
import { problemResponse } from "./failure.ts";

/** It answers whatever goes wrong with a Problem. */
export function newApp(log: Log): Hono {
  const app = new Hono();
  app.notFound(({ req }) => {
    const message = `nothing here answers ${req.method} at that path`;
    return problemResponse(new Problem({ code: "NotFound", message, remedy: "Check the URL." }));
  });
  app.onError((error, { req }) => {
    const problem = asProblem(error);
    if (problem.code === "Internal") log.error({ path: req.path, err: error }, "a request failed");
    return problemResponse(problem);
  });
  return app;
}
