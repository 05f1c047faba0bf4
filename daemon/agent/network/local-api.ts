// The REST API by which container engines attach their containers.
import { getRequestListener } from "@hono/node-server";
import type { Context, Hono } from "hono";
import { NodeNetworks } from "../../../apis/generated/tend/v1alpha/networks_pb.ts";
import { messageOf, Problem } from "../../../apis/problem.ts";
import type { Schema } from "../../../apis/schema/fields.ts";
import { parseWith } from "../../../apis/schema/validate.ts";
import { fromPlain } from "../../../apis/values/plain.ts";
import { Sourced } from "../../../apis/values/source.ts";
import type { Value } from "../../../apis/values/value.ts";
import type { Notifier } from "../../../apis/waiting.ts";
import type { Connection } from "../../../client/connection.ts";
import { newApp } from "../../http/app.ts";
import { bodyOf } from "../../http/body.ts";
import type { Log } from "../../log.ts";
import { namesOf } from "../../network/naming.ts";
import { gatewayOf } from "../../network/subnets.ts";
import { chooseSite, deploy, undeploy } from "./deploying.ts";
import { DEPLOY, REGISTER, UNDEPLOY, UNREGISTER } from "./requests.ts";
import type { Site } from "./site.ts";

const MOST_BODY_BYTES = 64 * 1024;
const NEWS_PATIENCE_MS = 10_000;

export interface LocalHost {
  connection: Connection;
  sites(): Site[];
  /** Tells of each change of those. */
  changed: Notifier;
}

export type Listener = ReturnType<typeof getRequestListener>;

export function listenerFor(host: LocalHost, log: Log): Listener {
  return getRequestListener(appFor(host, log).fetch, { overrideGlobalObjects: false });
}

function appFor(host: LocalHost, log: Log): Hono {
  const { connection, changed } = host;
  const app = newApp(log);
  const registered = (): Site[] => {
    if (host.sites().length > 0) return host.sites();
    const remedy = "POST /register first, or apply a Network that targets it.";
    throw new Problem({ code: "Conflict", message: "this node is not registered", remedy });
  };

  app.post("/register", async (context) => {
    const { subnetwork } = await read(context, REGISTER);
    const { network, subnet } = await connection.call(NodeNetworks.method.register, {
      subnet: subnetwork,
    });
    const isOnIt = ({ view }: Site): boolean =>
      view.layout.name === network && view.own.subnet === subnet;
    await changed.until(() => host.sites().some(isOnIt), NEWS_PATIENCE_MS);
    const site = host.sites().find(isOnIt);
    if (!site) throw notHeardYet();
    await site.ready();
    const { resolvConf } = namesOf(site.view.layout);
    return context.json({ network, subnetwork: subnet, gateway: gatewayOf(subnet), resolvConf });
  });

  app.post("/unregister", async (context) => {
    const sites = registered();
    const site = chooseSite(sites, (await read(context, UNREGISTER)).network);
    const { name: network } = site.view.layout;
    await connection.call(NodeNetworks.method.unregister, { network });
    if (!(await changed.until(() => !host.sites().includes(site), NEWS_PATIENCE_MS)))
      throw notHeardYet();
    return context.json({ network });
  });

  app.post("/docker/deploy", async (context) => {
    const sites = registered();
    return context.json(await deploy(sites, await read(context, DEPLOY)));
  });

  app.post("/docker/undeploy", async (context) => {
    const sites = registered();
    return context.json(await undeploy(sites, await read(context, UNDEPLOY)));
  });
  return app;
}

async function read<Body>({ req }: Context, schema: Schema<Body>): Promise<Body> {
  const text = (await bodyOf(req.raw, MOST_BODY_BYTES)).toString().trim();
  let value: Value;
  try {
    value = fromPlain(JSON.parse(text || "{}"));
  } catch (cause) {
    const message = `the body is not JSON: ${messageOf(cause)}`;
    throw new Problem({
      code: "Syntax",
      message,
      remedy: "Send one JSON object, in UTF-8.",
      cause,
    });
  }
  return parseWith(schema, new Sourced(value), "the body");
}

function notHeardYet(): Problem {
  const message = "the cluster has agreed, but this node has yet to hear of it";
  return new Problem({ code: "Timeout", message, remedy: "Send the request again." });
}
