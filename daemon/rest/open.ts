// What anyone may ask.
import { allKinds, pluralOf } from "../../apis/kinds/index.ts";
import { API_VERSION } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { installedVersion } from "../installation.ts";
import type { State } from "../state/state.ts";
import { answer } from "./answers.ts";
import type { Endpoint } from "./endpoint.ts";
import { openApiOf } from "./openapi.ts";

const OPEN = { topic: "Open", isOpen: true };

export function openEndpoints(state: State, others: Endpoint[]): Endpoint[] {
  let document: object | undefined;
  const own: Endpoint[] = [
    {
      ...OPEN,
      id: "checkLive",
      path: "/health/live",
      summary: "Whether this peer's daemon answers.",
      json: { schema: answer("Health"), read: () => ({ status: "ok" }) },
    },
    {
      ...OPEN,
      id: "checkReady",
      path: "/health/ready",
      summary: "Whether this peer can serve. Without a quorum the status is 503.",
      json: { schema: answer("Health"), read: () => readiness(state) },
    },
    {
      ...OPEN,
      id: "getInfo",
      path: "/info",
      summary: "This peer's version, and the kinds that it knows.",
      json: { schema: answer("Info"), read: info },
    },
    {
      ...OPEN,
      id: "getOpenApi",
      path: "/openapi.json",
      summary: "This document.",
      json: {
        schema: { type: "object" },
        read: () => (document ??= openApiOf([...own, ...others])),
      },
    },
  ];
  return own;
}

function readiness(state: State): object {
  if (state.isWell) return { status: "ok" };
  throw new Problem({
    code: "NoQuorum",
    message: "this peer has no quorum, or has not caught up with the store",
    remedy: 'Ask another peer. "tend status" shows which voters answer.',
  });
}

function info(): object {
  return {
    name: "tend",
    version: installedVersion(),
    apiVersion: API_VERSION,
    kinds: allKinds().map((kind) => ({
      name: kind.name,
      plural: pluralOf(kind),
      scope: kind.scope,
    })),
  };
}
