// Keeps the hosts and the control plane of the Environment `system` in step with the cluster.
import { digestOf } from "../../apis/digest.ts";
import type { SpecOf } from "../../apis/kinds/kind.ts";
import { httpUrl, Node } from "../../apis/kinds/node.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { referenceTo, type TendObject } from "../../apis/object.ts";
import { messageOf } from "../../apis/problem.ts";
import { textsIn } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { warn } from "../output/terminal.ts";
import { amended, CONTROL_PLANE, findObject, SYSTEM } from "./objects.ts";
import { systemObject, systemResource } from "./objects.ts";

const LONGEST_NAME = 63;
/** Marks a host's Resource, with its node's name. */
const NODE_ANNOTATION = "tend/node";
/** Those that bootstrap writes. An operator's own entry points are kept. */
const OWN_ENTRYPOINT = /^https:\/\/(?:[\d.]+|\[[\da-f:]+\]):7423\/$/i;

export interface Member extends SpecOf<typeof Node> {
  name: string;
}

export interface MadeHost {
  name: string;
  ssh: string;
  /** The Resource that created it. */
  maker?: string;
}

export interface Additions {
  hosts?: MadeHost[];
  objects?: TendObject[];
  contents?: ReadonlyMap<string, Buffer>;
  entrypoints?: string[];
}

export async function membersOf(client: Client): Promise<Member[]> {
  const { items } = await client.list({ kind: Node.name });
  return items.map((node) => ({ name: node.metadata.name, ...specOf(Node, node) }));
}

export function isPeer({ roles }: Member): boolean {
  return roles.includes("control");
}

export async function recordSystem(client: Client, additions: Additions): Promise<void> {
  const { hosts: added = [], objects = [], contents } = additions;
  const members = await membersOf(client);
  const { items } = await client.list({ kind: "Resource", namespace: SYSTEM.namespace });
  const known = new Map(
    items.flatMap((it) => {
      const node = it.metadata.annotations[NODE_ANNOTATION];
      return node === undefined ? [] : [[node, it] as const];
    }),
  );
  const hosts = members.flatMap((member) => {
    const made = added.find(({ name }) => name === member.name);
    const resource = known.get(member.name) ?? (made && hostResource(made));
    return resource ? [{ member, resource }] : [];
  });
  const peers = members.filter(isPeer);
  const ca = await client.users.trust();
  const controlPlane = systemResource(CONTROL_PLANE, {
    description: `tend's control peers: ${peers.map(({ name }) => name).join(", ")}`,
    tags: ["tend"],
    dependsOn: hosts.filter((it) => isPeer(it.member)).map((it) => it.resource.metadata.name),
    statusEndpoints: peers.map((peer) => ({ url: `${httpUrl(peer)}/healthz`, ca })),
  });

  const environment = await environmentOf(client, peers, additions.entrypoints ?? []);
  const news = hosts.filter(({ member }) => !known.has(member.name));
  const resources = [...news.map(({ resource }) => resource), controlPlane];
  await client.apply({ objects: [environment, ...resources, ...objects], contents });
  const gone = [...known].filter(([node]) => !members.some(({ name }) => name === node));
  if (gone.length > 0) await client.delete(gone.map(([, resource]) => referenceTo(resource)));
}

/** After a command that changes the nodes. That has done its work, so a failure here only warns. */
export async function keepSystemTrue(client: Client, hosts?: MadeHost[]): Promise<void> {
  try {
    if (await findObject(client, { kind: "Resource", ...SYSTEM, name: CONTROL_PLANE }))
      await recordSystem(client, { hosts });
  } catch (error) {
    warn(`the Environment "system" was not brought up to date: ${messageOf(error)}`);
  }
}

export function hostResourceName(node: string): string {
  const name = `host-${node}`;
  if (name.length <= LONGEST_NAME) return name;
  return `${name.slice(0, LONGEST_NAME - 9)}-${digestOf(node).slice(0, 8)}`;
}

function hostResource({ name, ssh, maker }: MadeHost): TendObject {
  const resource = systemResource(hostResourceName(name), {
    description: `The host of the node ${name}, which ssh reaches as ${ssh}`,
    tags: ["host"],
    statusEndpoints: [{ node: name }],
    dependsOn: maker === undefined ? [] : [maker],
  });
  resource.metadata.annotations = { [NODE_ANNOTATION]: name };
  return resource;
}

async function environmentOf(client: Client, peers: Member[], more: string[]): Promise<TendObject> {
  const environment =
    (await findObject(client, { kind: "Environment", ...SYSTEM })) ??
    systemObject("Environment", SYSTEM.name, {
      description: 'The cluster itself, as "tend bootstrap" made it',
      tags: ["tend"],
      protected: true,
    });
  const earlier = textsIn(environment.spec.get("entrypoints") ?? null);
  const kept = earlier.filter((it) => !OWN_ENTRYPOINT.test(it));
  const dashboards = peers.map((peer) => `${httpUrl(peer)}/`);
  return amended(environment, { entrypoints: [...new Set([...dashboards, ...kept, ...more])] });
}
