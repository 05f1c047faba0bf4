// What `--with` adds to the Environment `system`: a Secret, a standard TaskBook and a Resource each.
import { readFileSync } from "node:fs";
import { FileCollector } from "../../apis/manifests/files.ts";
import { readYaml } from "../../apis/manifests/yaml.ts";
import type { TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { standardFileAt } from "../../apis/standard-taskbooks.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { isMap, textsIn, type Value, type ValueMap } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { parseVars, splitAssignment } from "../arguments/assignments.ts";
import { amended, CONTROL_PLANE, findObject, SYSTEM } from "./objects.ts";
import { systemObject, systemResource } from "./objects.ts";
import { isPeer, membersOf, type Additions, type Member } from "./record.ts";

export const BROKER = "rabbitmq";
/** Nothing of the operator's own is to travel with these TaskBooks. */
const NO_FOLDER = "/dev/null";

interface Extra {
  description: string;
  /** Of the control peers. */
  mostNodes: number;
  secret: object;
  vars(nodes: Member[]): object;
  statusEndpoints: unknown[];
}

const EXTRAS = new Map<string, Extra>([
  [
    "consul",
    {
      description: "Consul, with a server on each control peer",
      mostNodes: Infinity,
      secret: { generate: { token: {}, gossip_key: {} } },
      vars: (nodes) => ({
        token: "{{ secrets.consul.token }}",
        gossip_key: "{{ secrets.consul.gossip_key }}",
        servers: nodes.map(({ address }) => address),
      }),
      statusEndpoints: [{ consul: { service: "consul" }, secret: "consul" }],
    },
  ],
  [
    BROKER,
    {
      description: "RabbitMQ, the broker of the event bus",
      mostNodes: 1,
      secret: { values: { username: "tend-bus" }, generate: { password: {} } },
      vars: () => ({
        username: "{{ secrets.rabbitmq.username }}",
        password: "{{ secrets.rabbitmq.password }}",
      }),
      statusEndpoints: ["{{ resource.outputs.url | replace('amqps:', 'tcp:') }}"],
    },
  ],
]);

export interface ExtraOptions {
  with?: string[];
  withVar?: string[];
}

/** By the name of each, the params that it is given. */
export type Extras = Map<string, ValueMap>;

/** Throws what is wrong with them, which is best known before any host is touched. */
export function chosenExtras({ with: names = [], withVar = [] }: ExtraOptions): Extras {
  const unknown = names.find((name) => !EXTRAS.has(name));
  if (unknown !== undefined) {
    throw usage(`--with knows no "${unknown}"`, didYouMean(unknown, [...EXTRAS.keys()]));
  }
  const extras: Extras = new Map(names.map((name) => [name, new Map<string, Value>()]));
  for (const assignment of withVar) {
    const [path, value] = splitAssignment(assignment, "a param");
    const [, name = "", param = ""] = /^([^.]*)\.(.*)$/s.exec(path) ?? [];
    const params = extras.get(name);
    if (!params)
      throw usage(`"${path}" is about nothing that --with names`, "Write it like consul.url=URL.");
    if (!paramsOf(name).includes(param))
      throw usage(`tend/${name} has no param "${param}"`, didYouMean(param, paramsOf(name)));
    for (const entry of parseVars([`${param}=${value}`])) params.set(...entry);
  }
  return extras;
}

export async function objectsOfExtras(client: Client, extras: Extras): Promise<Additions> {
  const members = await membersOf(client);
  const collector = new FileCollector();
  const objects: TendObject[] = [];
  for (const [name, extra] of EXTRAS) {
    const params = extras.get(name);
    if (!params) continue;
    const find = (kind: string): Promise<TendObject | undefined> =>
      findObject(client, { kind, ...SYSTEM, name });
    // Its data stays where it was first put, whichever nodes are control peers by now.
    const placed = textsIn((await find("TaskBook"))?.spec.get("target") ?? null);
    const staying = members.filter((it) => placed.includes(it.name));
    const nodes = (staying.length > 0 ? staying : members.filter(isPeer)).slice(0, extra.mostNodes);
    const target = { nodes: nodes.map((it) => it.name) };
    const vars = new Map([...mapFromPlain(extra.vars(nodes)), ...params]);
    const steps = [{ include: `tend/${name}`, vars }];
    const taskBook = systemObject("TaskBook", name, { mode: "continuous", target, steps });
    const secret = await find("Secret");
    objects.push(
      secret
        ? amended(secret, { target })
        : systemObject("Secret", name, { target, ...extra.secret }),
      { ...taskBook, files: collector.collect(taskBook, NO_FOLDER) },
      systemResource(name, {
        description: extra.description,
        tags: [name],
        dependsOn: [CONTROL_PLANE],
        provision: { taskBook: name },
        statusEndpoints: extra.statusEndpoints,
      }),
    );
  }
  const entrypoints = extras.has(BROKER) ? [`{{ outputs.${BROKER}.url }}`] : [];
  return { objects, contents: collector.contents, entrypoints };
}

function paramsOf(name: string): string[] {
  const path = standardFileAt(`${name}.yaml`);
  const params = readYaml(readFileSync(path, "utf8"), path)[0]?.get("params")?.value;
  return isMap(params) ? [...params.keys()] : [];
}

function usage(message: string, remedy: string): Problem {
  return new Problem({ code: "Usage", message, remedy });
}
