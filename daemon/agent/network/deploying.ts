// What the local API does with containers.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { contains } from "../../../apis/ipv4.ts";
import { Problem } from "../../../apis/problem.ts";
import { isRunning } from "../../../modules/programs/mark.ts";
import { namespaceOfProcess } from "../../../modules/links/process-namespace.ts";
import { refuseEndpoint } from "../../network/endpoints.ts";
import { splitService } from "../../network/records.ts";
import { findRunning, type Container } from "./containers.ts";
import { withNamespace, type DeployRequest, type UndeployRequest } from "./requests.ts";
import type { TunnelEndpoint, Workload } from "./roll.ts";
import type { Site } from "./site.ts";

/** How long an answer waits for the node to have heard of its own deployment. */
const ECHO_PATIENCE_MS = 2000;

export async function deploy(sites: Site[], request: DeployRequest): Promise<object> {
  const { serviceIp, instanceNumber: number } = request;
  const site = chooseSite(
    sites,
    request.network,
    serviceIp.map(({ Address }) => Address),
  );
  await site.ready();
  const endpoint = await endpointFor(site, request);
  const container = await findRunning(request.containerId);

  const service = withNamespace(request.appName);
  const pinned = (type: string): string[] =>
    serviceIp.filter(({ IpType }) => IpType === type).map(({ Address }) => Address);
  const pins = {
    roundRobin: pinned("RR"),
    closest: pinned("Closest"),
    instance: pinned("InstanceNumber"),
  };
  const uses = request.uses?.map((name) => withNamespace(name, splitService(service).namespace));
  const workload = await site.workloads.deploy(
    { service, number, container, pins, uses },
    (old) => {
      if (old?.isManaged) {
        const message = `instanceNumber: ${nameOf(old)} is an instance of a Service`;
        throw new Problem({ code: "Conflict", message, remedy: "Give another number or appName." });
      }
      const others = sites.flatMap(({ roll }) => roll.workloads).filter((it) => it !== old);
      refuseUnfit(container, others);
    },
  );
  if (endpoint && !isDeepStrictEqual(endpoint, site.roll.endpoint)) {
    site.roll.endpoint = endpoint;
    await site.roll.commit();
  }
  await site.view.changed.until(() => site.announcer.isKnown(workload), ECHO_PATIENCE_MS);
  await site.settle();
  return { serviceName: nameOf(workload), nsAddress: workload.address };
}

/** The name is that of one instance, or of a service with all of its instances on this node. */
export async function undeploy(sites: Site[], request: UndeployRequest): Promise<object> {
  const { serviceName: name, network } = request;
  const isMeant = (it: Workload): boolean =>
    !it.isManaged && (nameOf(it) === name || it.service === withNamespace(name));
  const holders = sites.filter(({ roll }) => roll.workloads.some(isMeant));
  if (network === undefined && holders.length === 0) return { detached: [] };
  const site = chooseSite(network === undefined ? holders : sites, network);
  const dropped = await site.workloads.undeploy(isMeant);
  await site.settle();
  return { detached: dropped.map(nameOf) };
}

/** The one that is named, or the only one, or the one whose range has these addresses. */
export function chooseSite(
  sites: Site[],
  name: string | undefined,
  addresses: string[] = [],
): Site {
  const fits = ({ view: { layout } }: Site): boolean =>
    name === undefined
      ? sites.length === 1 || addresses.some((address) => contains(layout.serviceCidr, address))
      : layout.name === name;
  const site = sites.find(fits);
  if (site) return site;
  const names = sites.map(({ view }) => view.layout.name).join(", ");
  const message =
    name === undefined
      ? "network: it could be any of several"
      : `network: this node is not on "${name}"`;
  throw new Problem({
    code: "InvalidValue",
    message,
    remedy: `Give "network" as one of ${names}.`,
  });
}

function nameOf({ service, number }: Workload): string {
  return `${number}.${service}`;
}

function refuseUnfit({ id, process }: Required<Container>, others: readonly Workload[]): void {
  const namespace = namespaceOfProcess(process.pid);
  if (namespace === namespaceOfProcess("self")) {
    const message = "containerId: that container is on the host's network";
    throw new Problem({ code: "InvalidValue", message, remedy: 'Run it with "--network none".' });
  }
  const twin = others.find(({ container: other }) => {
    const isBeside =
      other?.process &&
      isRunning(other.process) &&
      namespaceOfProcess(other.process.pid) === namespace;
    return other?.id === id || isBeside;
  });
  if (!twin) return;
  const message = `containerId: that container is attached already, as ${nameOf(twin)}`;
  throw new Problem({ code: "Conflict", message, remedy: "Undeploy that first." });
}

/** An address of this host's is where it listens. Any other is that of a router that forwards to it. */
async function endpointFor(
  { view }: Site,
  { nodeIp: host, nodePort: port }: DeployRequest,
): Promise<TunnelEndpoint | undefined> {
  if (host === undefined && port === undefined) return undefined;
  refuseEndpoint(view.layout, { host, port });
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  const isOwn = host === undefined || own.some(({ address }) => address === host);
  const listenPort = isOwn ? port : undefined;
  if (listenPort !== undefined && listenPort !== view.own.listenPort)
    await refuseIfTaken(listenPort);
  return { host, port, listenPort };
}

async function refuseIfTaken(port: number): Promise<void> {
  const socket = createSocket("udp4");
  try {
    await once(socket.bind(port), "listening");
  } catch (cause) {
    const message = `nodePort: another program has the UDP port ${port}`;
    throw new Problem({ code: "Conflict", message, remedy: "Give a free one, or none.", cause });
  } finally {
    socket.close();
  }
}
