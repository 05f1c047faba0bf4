// What Zones, Domains, Components and Services may not be, given the other objects.
import { Component } from "../../apis/kinds/component.ts";
import { Domain } from "../../apis/kinds/domain.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { Network } from "../../apis/kinds/network.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Region } from "../../apis/kinds/region.ts";
import { Service } from "../../apis/kinds/service.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import { versionsIn } from "../../apis/traffic.ts";
import { namesItsTaskBooks } from "../automation/admission.ts";
import { serviceName } from "../network/messages.ts";
import type { Edit } from "../objects/edits.ts";
import { refusalOfField } from "../objects/field-refusal.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";
import { componentOf, componentsOf, pathOf, serviceId } from "./catalog.ts";

type Rule = (edit: Edit, world: World) => ProblemData | undefined;

export const SERVICE_RULES: Record<string, Rule[]> = {
  Region: [hasItsOwnDnsName],
  Zone: [names(Zone, "region", Region, (it) => it.region), namesItsTaskBooks],
  Domain: [
    names(Domain, "namespace", Namespace, (it) => it.namespace),
    hasItsOwnDnsName,
    keepsItsServices,
  ],
  Component: [isNotEdited, hasItsOwnVersion],
  Service: [
    names(Service, "network", Network, (it) => it.network),
    names(Service, "placement.region", Region, (it) => it.placement.region),
    names(Service, "placement.zone", Zone, (it) => it.placement.zone),
    hasItsOwnPath,
    namesItsVersions,
    canBeNamedOnItsNetwork,
  ],
};

/** The rule that a field names a global object which exists. */
function names<Spec>(
  kind: Kind<Spec>,
  field: string,
  named: Kind,
  nameIn: (spec: Spec) => string | undefined,
): Rule {
  return ({ record }, world) => {
    const name = nameIn(specIn(kind, record));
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
  const user = world
    .list(Service, before)
    .find((it) => specIn(Service, it).domain === record.metadata.name);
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
  const { service, version, files = [] } = specIn(Component, record);
  if (files.length > 0 && !record.body.files) {
    return refusalOfField(record, "files", "none came with it", 'Store it with "tend apply -f".');
  }
  const twin = componentsOf(world, `${namespace}/${service}`).find(
    (it) => it.metadata.name !== name && specIn(Component, it).version === version,
  );
  const what = `${service}@${version} is the Component "${twin?.metadata.name}" already`;
  return twin && refusalOfField(record, "version", what, "Give it a new version.");
}

function hasItsOwnPath({ record }: Edit, world: World): ProblemData | undefined {
  const { namespace, name } = referenceTo(record);
  const { domain } = specIn(Service, record);
  if (domain === undefined) return undefined;
  // Another namespace's Domain is told from none by neither the message nor the guess.
  const own = world
    .list(Domain)
    .filter((it) => specIn(Domain, it).namespace === namespace)
    .map(({ metadata }) => metadata.name);
  if (!own.includes(domain)) {
    const what = `the namespace "${namespace}" has no Domain "${domain}"`;
    const remedy = nearest(domain, own)
      ? didYouMean(domain, own)
      : "An administrator can make one.";
    return refusalOfField(record, "domain", what, remedy);
  }
  const rival = world
    .list(Service, namespace)
    .filter((it) => it.metadata.name !== name && specIn(Service, it).domain === domain)
    .find((it) => pathOf(it) === pathOf(record));
  const what = `${pathOf(record)} is that of the Service "${rival?.metadata.name}"`;
  return rival && refusalOfField(record, "path", what, "Choose another.");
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
  const { network, uses = [] } = specIn(Service, record);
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
