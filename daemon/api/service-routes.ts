import { randomBytes } from "node:crypto";
import { NodeServices, Services } from "../../apis/generated/tend/v1alpha/services_pb.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import { Allowance } from "../access/allowance.ts";
import type { Gossip } from "../gossip/index.ts";
import { readReport, token } from "../node-reports.ts";
import type { PeerParts } from "../peer-parts.ts";
import { certifyDomain } from "../services/certifying.ts";
import { attend, DeployDesk } from "../services/deploying.ts";
import { lingeringOn, setDrained } from "../services/draining.ts";
import { ServiceFeed } from "../services/feed.ts";
import { fetchFile, recordCapacity, recordInstances } from "../services/hosting.ts";
import { gatherOutput } from "../services/output.ts";
import { CAPACITY, HOSTING } from "../services/reports.ts";
import { countRequests } from "../services/request-counts.ts";
import type { State } from "../state/state.ts";
import { streaming, unary, type Route } from "./route.ts";

/** A change of capacity has the leader look at every Service. */
const OF_CAPACITY = { perSecond: 1, burst: 10 };
const OF_INSTANCES = { perSecond: 100, burst: 1000 };

export function serviceRoutes(state: State, gossip: Gossip, peer: PeerParts): Route[] {
  const feed = new ServiceFeed(state);
  const [capacities, instances] = [new Allowance(), new Allowance()];

  return [
    unary(Services.method.deploy, (given, { caller }) => {
      const request = withId(given);
      return peer.writer.write(`${idOf(request)} ${request.id}`, (world) =>
        Promise.resolve(new DeployDesk(state, world, idOf(request)).deploy(request, caller.name)),
      );
    }),

    unary(Services.method.rollback, (given, { caller }) => {
      const request = withId(given);
      return peer.writer.write(`${idOf(request)} ${request.id}`, (world) =>
        Promise.resolve(new DeployDesk(state, world, idOf(request)).rollBack(request, caller.name)),
      );
    }),

    unary(Services.method.attend, (request, { signal }) =>
      attend(state, idOf(request), request, signal),
    ),

    unary(Services.method.readOutput, async (request, { signal }) => {
      await state.sync();
      return gatherOutput(state, peer.questions, { ...request, service: idOf(request) }, signal);
    }),

    unary(Services.method.countRequests, async (request, { signal }) => {
      await state.sync();
      return countRequests({ state, gossip, peer, term: { signal } }, idOf(request));
    }),

    unary(Services.method.drain, async ({ node, undo, onlyLook }, { caller }) => {
      await state.sync();
      if (!onlyLook) await setDrained(state, node, undo ? undefined : caller.name);
      return { services: lingeringOn(state, gossip, node) };
    }),

    streaming(NodeServices.method.follow, (_, { caller, signal }) =>
      feed.newsFor(caller.name, signal),
    ),

    unary(NodeServices.method.reportCapacity, async ({ text }, { caller }) => {
      capacities.spend(caller.name, OF_CAPACITY);
      await recordCapacity(state, caller.name, readReport(CAPACITY, text));
      return {};
    }),

    unary(NodeServices.method.reportInstances, async ({ service, text }, { caller }) => {
      instances.spend(caller.name, OF_INSTANCES);
      await recordInstances(state, { service, node: caller.name }, readReport(HOSTING, text));
      return {};
    }),

    unary(NodeServices.method.fetchFile, async (request, { caller }) => ({
      content: await fetchFile(state, caller.name, request),
    })),

    unary(NodeServices.method.certify, async (request, { caller }) => {
      instances.spend(caller.name, OF_INSTANCES);
      await state.sync();
      return certifyDomain(state, peer, caller.name, request);
    }),
  ];
}

export function idOf({ namespace, name }: { namespace: string; name: string }): string {
  return `${namespace || DEFAULT_NAMESPACE}/${name}`;
}

function withId<Request extends { id: string }>(request: Request): Request {
  const given = request.id || randomBytes(4).toString("hex");
  return { ...request, id: parseWith(token(), new Sourced(given), "the deploy's id") };
}
