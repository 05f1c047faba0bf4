// What Zones, Domains, Components and Services may not be, given the other objects.
import { Component } from "../../apis/kinds/component.ts";
import { Domain } from "../../apis/kinds/domain.ts";
import { FunctionKind, isOfFunction } from "../../apis/kinds/function.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { Network } from "../../apis/kinds/network.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Region } from "../../apis/kinds/region.ts";
import { Runtime } from "../../apis/kinds/runtime.ts";
import { Service } from "../../apis/kinds/service.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import { versionsIn } from "../../apis/traffic.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { namesItsTaskBooks } from "../automation/admission.ts";
import { serviceName } from "../network/messages.ts";
import type { Edit } from "../objects/edits.ts";
import { refusalOfField } from "../objects/field-refusal.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";
import { componentOf, componentsOf, serviceId } from "./catalog.ts";
import { domainsNamedBy, domainsOf, entrancesOf, rivalAt } from "./entrances.ts";
import { servedIn, servingSpecOf } from "./entrances.ts";

type Rule = (edit: Edit, world: World) => ProblemData | undefined;

const SERVING_RULES = [
  names("network", Network, (it) => servingSpecOf(it).network),
  names("placement.region", Region, (it) => servingSpecOf(it).placement.region),
  names("placement.zone", Zone, (it) => servingSpecOf(it).placement.zone),
  hasItsOwnPaths,
  canBeNamedOnItsNetwork,
];

export const SERVICE_RULES: Record<string, Rule[]> = {
  Region: [hasItsOwnDnsName],
  Zone: [names("region", Region, (it) => specIn(Zone, it).region), namesItsTaskBooks],
  Domain: [
    names("namespace", Namespace, (it) => specIn(Domain, it).namespace),
    hasItsOwnDnsName,
    keepsItsServices,
  ],
  Runtime: [bringsItsFiles],
  Component: [isNoFunctions, isNotEdited, bringsItsFiles, hasItsOwnVersion],
  Service: [isNoFunctions, ...SERVING_RULES, namesItsVersions],
  Function: [
    names("runtime", Runtime, (it) => specIn(FunctionKind, it).runtime),
    bringsItsFiles,
    hasItsOwnName,
    ...SERVING_RULES,
  ],
};

/** The rule that a field names a global object which exists. */
function names(
  field: string,
  named: Kind,
  nameIn: (record: ObjectRecord) => string | undefined,
): Rule {
  return ({ record }, world) => {
    const name = nameIn(record);
    if (name === undefined || world.find(named, "", name)) return undefined;
    const known = world.list(named).map(({ metadata }) => metadata.name);
    return refusalOfField(
      record,
      field,
      `there is no ${named.name} "${name}"`,
      orApply(name, known),
    );
  };
}

function orApply(name: string, known: string[]): string {
  return nearest(name, known) ? didYouMean(name, known) : "Apply the two together.";
}

function dnsNameOf(record: ObjectRecord): string | undefined {
  return record.kind === Domain.name ? specIn(Domain, record).host : specIn(Region, record).dnsName;
}

function hasItsOwnDnsName({ record }: Edit, world: World): ProblemData | undefined {
  const name = dnsNameOf(record);
  if (name === undefined) return undefined;
  const field = record.kind === Domain.name ? "host" : "dnsName";
  const rival = [...world.list(Domain), ...world.list(Region)].find(
    (it) => it.metadata.uuid !== record.metadata.uuid && dnsNameOf(it) === name,
  );
  const peer = world.list(Node).find((it) => specIn(Node, it).address.toLowerCase() === name);
  const holder = rival ?? peer;
  if (!holder) return undefined;
  const what = `${name} is that of the ${describeReference(referenceTo(holder))}`;
  return refusalOfField(record, field, what, "Choose another.");
}

function keepsItsServices({ record, previous }: Edit, world: World): ProblemData | undefined {
  const before = previous && specIn(Domain, previous).namespace;
  if (before === undefined || before === specIn(Domain, record).namespace) return undefined;
  const user = servedIn(world, before).find((it) =>
    domainsNamedBy(it).includes(record.metadata.name),
  );
  if (!user) return undefined;
  const what = `the ${describeReference(referenceTo(user))} answers there`;
  return refusalOfField(record, "namespace", what, "Move or delete its Services first.");
}

function isNotEdited({ record, previous }: Edit): ProblemData | undefined {
  if (!previous || previous.metadata.generation === record.metadata.generation) return undefined;
  const part = previous.body.spec === record.body.spec ? "files have" : "spec has";
  return {
    code: "Refused",
    message: `${describeReference(referenceTo(record))} is immutable, and its ${part} changed`,
    remedy: "Make a new Component, with another name and version.",
  };
}

function hasItsOwnVersion({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace, name } = referenceTo(record);
  const { service, version } = specIn(Component, record);
  const twin = componentsOf(world, `${namespace}/${service}`).find(
    (it) => it.metadata.name !== name && specIn(Component, it).version === version,
  );
  const what = `${service}@${version} is the Component "${twin?.metadata.name}" already`;
  return twin && refusalOfField(record, "version", what, "Give it a new version.");
}

function bringsItsFiles({ record }: Edit): ProblemData | undefined {
  const { filesIn: field = "" } = kindNamed(record.kind);
  const listed = [decodeMap(record.body.spec).get(field) ?? []].flat();
  if (listed.length === 0 || record.body.files) return undefined;
  return refusalOfField(record, field, "no file came with it", 'Store it with "tend apply -f".');
}

function isNoFunctions({ record, previous, action }: Edit, world: World): ProblemData | undefined {
  const { namespace, name } = referenceTo(record);
  const { service = name, code } = record.kind === Component.name ? specIn(Component, record) : {};
  const isMarked = code ?? [record, previous].some((it) => it && isOfFunction(it));
  if (action === "unchanged" || !(isMarked || world.find(FunctionKind, namespace, service)))
    return undefined;
  return {
    code: "Refused",
    message: `${describeReference(referenceTo(record))} is tend's to write, for the Function "${service}"`,
    remedy: "Edit the Function, or choose another name.",
  };
}

function hasItsOwnName({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace, name } = referenceTo(record);
  const namesakes = [
    world.find(Service, namespace, name),
    ...componentsOf(world, serviceId(record)),
  ];
  const rival = namesakes.find((it) => it && !isOfFunction(it));
  if (!rival) return undefined;
  return {
    code: "Refused",
    message: `Function "${name}" would become a Service, and ${describeReference(referenceTo(rival))} is in the way`,
    remedy: "Delete that, or choose another name.",
  };
}

function hasItsOwnPaths({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace } = referenceTo(record);
  const { routes, domain: usual } = servingSpecOf(record);
  // Another namespace's Domain is told from none by neither the message nor the guess.
  const own = domainsOf(world, namespace).map(({ metadata }) => metadata.name);
  const domain = domainsNamedBy(record).find((it) => !own.includes(it));
  if (domain !== undefined) {
    const what = `the namespace "${namespace}" has no Domain "${domain}"`;
    const remedy = nearest(domain, own)
      ? didYouMean(domain, own)
      : "An administrator can make one.";
    return refusalOfField(record, domain === usual ? "domain" : "routes", what, remedy);
  }
  for (const entrance of entrancesOf(record)) {
    const rival = rivalAt(world, record, entrance);
    if (!rival) continue;
    const what = `${entrance.path} is that of the ${rival.kind} "${rival.metadata.name}"`;
    return refusalOfField(record, routes ? "routes" : "path", what, "Choose another.");
  }
  return undefined;
}

function namesItsVersions({ record }: Edit, world: World): ProblemData | undefined {
  const id = serviceId(record);
  const { traffic = {} } = specIn(Service, record);
  const missing = versionsIn(traffic).find((version) => !componentOf(world, id, version));
  if (missing === undefined) return undefined;
  const { message, remedy } = missingVersion(world, id, missing);
  return refusalOfField(record, "traffic", message, remedy);
}

export function missingVersion(world: World, service: string, version: string): ProblemData {
  const known = componentsOf(world, service).map((it) => specIn(Component, it).version);
  const others = known.length > 0 ? `, or name one of ${known.slice(-10).join(", ")}` : "";
  return {
    code: "NotFound",
    message: `no Component is its version "${version}"`,
    remedy: `Apply that Component${others}.`,
  };
}

function canBeNamedOnItsNetwork({ record }: Edit): ProblemData | undefined {
  const { namespace, name } = referenceTo(record);
  const { network, uses = [] } = servingSpecOf(record);
  if (network === undefined) return undefined;
  const remedy = 'Use small letters, digits and "-" in the names of Services and namespaces there.';
  if (!serviceName().safeParse(`${name}.${namespace}`).success) {
    return refusalOfField(record, "network", `${name}.${namespace} cannot be a name on it`, remedy);
  }
  const odd = uses.find((it) => !serviceName({ isLoose: true }).safeParse(it).success);
  return odd === undefined
    ? undefined
    : refusalOfField(record, "uses", `${odd} cannot be a name on a Network`, remedy);
}
