import { joinHostPort } from "../../apis/address.ts";
import type { Finding } from "../../apis/findings.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Repository } from "../../apis/kinds/repository.ts";
import { messageOf } from "../../apis/problem.ts";
import { busStatusOf } from "../bus/status.ts";
import type { Gossip } from "../gossip/index.ts";
import { standingOf } from "../identity/authorities.ts";
import { peersOf } from "../identity/registrar.ts";
import type { PeerParts } from "../peer-parts.ts";
import { holdOf } from "../runs/hold.ts";
import type { Questions } from "../runs/questions.ts";
import { parseRecord, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import type { Checkup } from "./checkup.ts";
import { finding, ofCertificate, ofClock, ofHost, ofStore } from "./findings.ts";

const ASKED_AT_ONCE = 100;
const AUTHORITY_NOTICE_MS = 365 * 86_400_000;

export interface Clinic {
  state: State;
  peer: PeerParts;
  gossip: Gossip;
  questions: Questions;
}

export async function examineCluster(clinic: Clinic, signal: AbortSignal): Promise<Finding[]> {
  const { state, peer } = clinic;
  const status = await state.store.status();
  const findings = ofStore(status, peer.home.settings.store?.backend === "etcd");
  // Without a quorum, no node stays attached to be asked.
  if (!status.hasQuorum && !status.isFull) return findings;
  await state.sync();
  findings.push(...(await ofAuthority(clinic)), ...ofFleet(state), ...ofBus(state));
  const nodes = state.world.list(Node);
  while (nodes.length > 0) {
    const batch = nodes.splice(0, ASKED_AT_ONCE).map(async (node) => {
      const found = await examineNode(clinic, node, signal);
      return found.map((it) => ({ ...it, node: node.metadata.name }));
    });
    findings.push(...(await Promise.all(batch)).flat());
  }
  return findings;
}

export async function askForCheckup(
  { questions }: Clinic,
  node: string,
  endpoints: string[],
  signal: AbortSignal,
): Promise<Checkup> {
  return parseRecord(await questions.ask(node, { kind: "checkup", endpoints }, signal));
}

/** The two ports of each control peer's etcd. */
export function storeEndpointsOf({ controlPeers }: World): string[] {
  return controlPeers.flatMap(({ spec: { address, port } }) =>
    [1, 2].map((offset) => joinHostPort(address, port + offset)),
  );
}

async function examineNode(
  clinic: Clinic,
  node: ObjectRecord,
  signal: AbortSignal,
): Promise<Finding[]> {
  const { state, peer, gossip } = clinic;
  const { world, cache } = state;
  const { name } = node.metadata;
  const { roles, port } = specIn(Node, node);
  const expected = {
    certificateLifeMs: world.settings.keys.certificateLife,
    needsEtcd: peer.home.settings.store?.backend === "etcd",
    needsGit: cache.objects.groupNames(`${Repository.name}/`).length > 0,
  };
  const isMember = expected.needsEtcd && roles.includes("control");
  const endpoints = [
    ...peersOf(world).map(({ address }) => address),
    ...(isMember ? storeEndpointsOf(world) : []),
  ];

  const askedAt = Date.now();
  let checkup: Checkup;
  try {
    checkup = await askForCheckup(clinic, name, endpoints, signal);
  } catch (error) {
    const expiresAt = Date.parse(cache.nodes.get(name)?.certificateExpiresAt ?? "");
    const remedy = `Run "tend doctor --local" on it. If it is gone for good, "tend node remove ${name}".`;
    return [
      finding("error", "nodes", messageOf(error), remedy),
      ...ofCertificate(expiresAt, expected.certificateLifeMs),
    ];
  }

  const self = peer.home.settings.name;
  const findings = [...ofClock(checkup, [askedAt, Date.now()], self), ...ofHost(checkup, expected)];
  if (gossip.member(name)?.health === "alive") return findings;
  const remedy = `Open UDP port ${port} between all nodes, both ways.`;
  return [
    ...findings,
    finding("error", "ports", `it answers ${self}, but its gossip does not arrive`, remedy),
  ];
}

function ofBus(state: State): Finding[] {
  const bus = busStatusOf(state);
  if (!bus || bus.isConnected) return [];
  const remedy = "Start the broker, or correct the Config's `bus` and its Secret.";
  return [finding("error", "bus", `the event bus is down: ${bus.reason ?? ""}`, remedy)];
}

async function ofAuthority({ state, peer }: Clinic): Promise<Finding[]> {
  const { isRotating, expiresAt } = standingOf(state, await peer.keys.current());
  if (isRotating) {
    return [
      finding(
        "warning",
        "certificates",
        "the old CA is still trusted",
        'Finish with "tend ca retire".',
      ),
    ];
  }
  if (Date.parse(expiresAt) - Date.now() > AUTHORITY_NOTICE_MS) return [];
  return [
    finding(
      "warning",
      "certificates",
      `the CA expires at ${expiresAt}`,
      'Replace it with "tend ca rotate".',
    ),
  ];
}

function ofFleet({ cache }: State): Finding[] {
  const versions = [...new Set(cache.nodes.rows().map(({ value }) => value.version))].sort();
  const hold = holdOf(cache);
  const mixed = `the nodes run different versions of tend: ${versions.slice(0, 5).join(", ")}`;
  return [
    ...(versions.length > 1 ? [finding("warning", "nodes", mixed, 'Run "tend upgrade".')] : []),
    ...(hold ? [finding("warning", "nodes", hold.message, hold.remedy)] : []),
  ];
}
