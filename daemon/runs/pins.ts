// A job pins its TaskBook and its inputs as two blobs, so later edits cannot reach it.
import { digestOf } from "../../apis/digest.ts";
import { compareText, Fleet, type FleetNode } from "../../apis/fleet.ts";
import { ClusterVariable } from "../../apis/kinds/cluster-variable.ts";
import { ClusterVariablesBinding } from "../../apis/kinds/cluster-variables-binding.ts";
import { Variable } from "../../apis/kinds/variable.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { sourceAround, Sourced } from "../../apis/values/source.ts";
import type { Value } from "../../apis/values/value.ts";
import { boundTo, compareRanks, rankOn, type Rank } from "../../apis/variables/ranking.ts";
import type { Read } from "../../engine/job.ts";
import { isEntitled, isSecretRead, pinSecrets, seenOfSecrets } from "../secrets/pinned.ts";
import { versionsOf, type PinnedSecret } from "../secrets/pinned.ts";
import { serializeRecord, type Body, type ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";

export interface PinnedBook extends Body {
  namespace: string;
  name: string;
}

export interface PinnedVariable {
  /** The default is Variable. */
  kind?: string;
  name: string;
  body: Body;
}

export interface PinnedInputs {
  nodes: readonly FleetNode[];
  groups: [name: string, members: string[]][];
  variables: PinnedVariable[];
  secrets?: PinnedSecret[];
}

export function pinBook({ metadata, body }: ObjectRecord): PinnedBook {
  return { namespace: metadata.namespace ?? "", name: metadata.name, ...body };
}

/** All of a TaskBook that its variables depend on. */
export function withoutSteps({ namespace, name, spec, source, overrides }: PinnedBook): PinnedBook {
  const written = new Sourced(decodeMap(spec), source);
  const parts = ["vars", "locals"].map((key) => [key, written.get(key)] as const);
  return {
    namespace,
    name,
    overrides,
    spec: encodeValue(new Map(parts.map(([key, part]) => [key, part?.value ?? null]))),
    source: sourceAround(...parts.map(([, part]) => part)),
  };
}

/** The names of the ClusterVariables that a namespace may see. */
export function boundIn(world: World, namespace: string): Set<string> {
  const bindings = world.list(ClusterVariablesBinding);
  return boundTo(
    namespace,
    bindings.map((binding) => specIn(ClusterVariablesBinding, binding)),
  );
}

const inputsOfWorlds = new WeakMap<World, Map<string, NamespaceInputs>>();
const specDigests = new WeakMap<Body, string>();

/** All that the TaskBooks of one namespace can read from the cluster, at one moment. */
export class NamespaceInputs {
  readonly pinned: PinnedInputs;
  private knownFleet: Fleet | undefined;
  private knownBytes: Buffer | undefined;
  /** For each name, the Variables that give it, each with the digest of its value. */
  private knownGivers: Map<string, [PinnedVariable, string][]> | undefined;
  private readonly knownDigests = new Map<string, string>();

  constructor(pinned: PinnedInputs) {
    this.pinned = pinned;
  }

  static of(world: World, namespace: string): NamespaceInputs {
    const known = inputsOfWorlds.get(world) ?? new Map<string, NamespaceInputs>();
    inputsOfWorlds.set(world, known);
    const inputs = known.get(namespace) ?? new NamespaceInputs(pinInputs(world, namespace));
    known.set(namespace, inputs);
    return inputs;
  }

  get fleet(): Fleet {
    return (this.knownFleet ??= Fleet.withMembers(this.pinned.nodes, this.pinned.groups));
  }

  get bytes(): Buffer {
    return (this.knownBytes ??= serializeRecord(this.pinned));
  }

  /** Those that its Variables give. */
  names(): string[] {
    return [...(this.knownGivers ??= giversByName(this.pinned.variables)).keys()];
  }

  nodeNamed(name: string): FleetNode | undefined {
    return this.fleet.named(name);
  }

  /** Leaves out the Variables that are meant for other nodes, and the Secrets, which no node can open. */
  visibleTo(node: string): PinnedInputs {
    const isVisible = (variable: PinnedVariable): boolean =>
      this.rank(variable, node) !== undefined;
    const variables = this.pinned.variables.filter(isVisible);
    return { ...this.pinned, variables, secrets: undefined };
  }

  /** Changes exactly when the TaskBook does, or what these reads would see on this node. */
  fingerprint(book: Body, node: string, reads: Read[] | "everything"): string {
    if (!specDigests.has(book)) specDigests.set(book, digestOf(book.spec));
    const seen =
      reads === "everything"
        ? [book.files, this.digestOnce("everything", () => this.everything())]
        : reads.map((read) => [read, this.seenBy(read, book, node)]);
    return digestOf(JSON.stringify([specDigests.get(book), book.overrides, seen]));
  }

  /** Encrypting a Secret anew changes nothing. */
  private everything(): Buffer {
    const secrets = this.pinned.secrets?.map((it) => [it.name, it.body.spec, versionsOf(it)]);
    return secrets ? serializeRecord({ ...this.pinned, secrets }) : this.bytes;
  }

  private seenBy(read: Read, book: Body, node: string): unknown {
    const name = read.slice(read.indexOf(":") + 1);
    const { nodes, groups, secrets = [] } = this.pinned;
    if (isSecretRead(read)) {
      return seenOfSecrets(read, secrets, (it) => isEntitled(it, this.fleet, this.nodeNamed(node)));
    }
    if (read.startsWith("var:")) return this.candidates(name, node);
    if (read.startsWith("file:")) return book.files?.[name];
    if (read === "files") return Object.keys(book.files ?? {}).sort();
    if (read.startsWith("group:")) {
      return this.digestOnce(read, () => JSON.stringify(groups.filter(([own]) => own === name)));
    }
    if (read === "groups") return this.digestOnce(read, () => JSON.stringify(groups));
    if (read === "nodes") {
      return this.digestOnce(read, () =>
        JSON.stringify(nodes.map((one) => [one.name, one.address])),
      );
    }
    if (read === "nodeLabels") return this.digestOnce(read, () => JSON.stringify(nodes));
    if (read === "zone") return this.fleet.named(node)?.zone;
    if (read === "memberships") {
      return [...this.fleet.groups].flatMap(([group, members]) =>
        members.has(node) ? [group] : [],
      );
    }
    const labels = Object.entries(this.fleet.named(node)?.labels ?? {});
    return read === "labels" ? labels : labels.find(([key]) => key === name);
  }

  /** The values that could win a name on a node. One that is overridden changes nothing. */
  private candidates(name: string, node: string): string[] {
    this.knownGivers ??= giversByName(this.pinned.variables);
    const ranked = (this.knownGivers.get(name) ?? []).flatMap(([variable, digest]) => {
      const rank = this.rank(variable, node);
      return rank ? [{ ...rank, digest }] : [];
    });
    const [best] = ranked.sort((a, b) => compareRanks(b, a));
    const winners = ranked.filter((other) => best && compareRanks(best, other) === 0);
    return [...new Set(winners.map(({ digest }) => digest))].sort();
  }

  private rank(variable: PinnedVariable, name: string): Rank | undefined {
    const node = this.fleet.named(name);
    const { kind = Variable.name } = variable;
    return node && rankOn(node, this.fleet, kind, specIn(Variable, variable));
  }

  private digestOnce(key: string, content: () => string | Buffer): string {
    const digest = this.knownDigests.get(key) ?? digestOf(content());
    this.knownDigests.set(key, digest);
    return digest;
  }
}

function pinInputs(world: World, namespace: string): PinnedInputs {
  const { nodes, groups } = world.fleetOf(namespace);
  const bound = boundIn(world, namespace);
  const shared = world.list(ClusterVariable).filter(({ metadata }) => bound.has(metadata.name));
  const variables = [...shared, ...world.list(Variable, namespace)]
    .map(({ kind, metadata, body }) => ({ kind, name: metadata.name, body }))
    .sort((a, b) => compareText(a.name, b.name));
  return {
    nodes,
    groups: [...groups].map(([name, members]) => [name, [...members]]),
    variables,
    secrets: pinSecrets(world, namespace),
  };
}

function giversByName(variables: PinnedVariable[]): Map<string, [PinnedVariable, string][]> {
  const givers = new Map<string, [PinnedVariable, string][]>();
  for (const variable of variables) {
    const { values = [], computed = [] } = specIn(Variable, variable);
    const steps = [...computed].map(
      ([name, step]) => [name, [variable.name, step]] as [string, Value],
    );
    for (const [name, value] of [...values, ...steps]) {
      const others = givers.get(name) ?? [];
      givers.set(name, others);
      others.push([variable, digestOf(encodeValue(value))]);
    }
  }
  return givers;
}
