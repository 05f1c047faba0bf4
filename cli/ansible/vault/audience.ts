// Sets of nodes, as targets name them.
import { isMap, textOf, textsIn, type Value } from "../../../apis/values/value.ts";

/** A target, with `all` and `selector` as they are written. */
export interface Audience {
  all?: boolean;
  groups?: string[];
  nodes?: string[];
  selector?: string;
}

/** Nodes that read a Secret, through a variable whose target is `scope`. */
export interface Read {
  reader: Audience;
  scope?: Audience | undefined;
}

type Members = ReadonlyMap<string, readonly string[]>;

export function partOf(value: Value, key: string): Value {
  return (isMap(value) && value.get(key)) || null;
}

export function audienceIn(target: Value): Audience {
  if (target === null || partOf(target, "all") === true) return { all: true };
  const [groups, nodes] = ["groups", "nodes"].map((key) => textsIn(partOf(target, key)));
  return { groups, nodes, selector: textOf(partOf(target, "selector")) };
}

/** The nodes that are in any of these readers, and in the scope of the variable that it reads. */
export function audienceOf(reads: Read[], members: Members): Audience {
  const parts = reads.map(({ reader, scope }) => (scope ? within(reader, scope, members) : reader));
  if (parts.some(({ all }) => all)) return { all: true };
  const groups = [...new Set(parts.flatMap((it) => it.groups ?? []))];
  const covered = nodesOf({ groups }, members);
  const nodes = [...new Set(parts.flatMap((it) => it.nodes ?? []))].filter(
    (it) => !covered.has(it),
  );
  const selector = parts.find((it) => it.selector)?.selector;
  if (groups.length === 0 && selector === undefined) return { nodes };
  return {
    groups: groups.length > 0 ? groups : undefined,
    nodes: nodes.length > 0 ? nodes : undefined,
    selector,
  };
}

/** As groups, where that says the same. */
function within(reader: Audience, scope: Audience, members: Members): Audience {
  if (scope.all) return reader;
  const isKnown = ({ groups = [] }: Audience): boolean => groups.every((it) => members.has(it));
  if (reader.all || !isKnown(reader) || !isKnown(scope)) return scope;

  const [ofReader, ofScope] = [nodesOf(reader, members), nodesOf(scope, members)];
  const nodes = [...ofReader].filter((node) => ofScope.has(node));
  const selector = scope.selector && reader.selector;
  if (nodes.length === 0) return { selector };
  if (nodes.length === ofScope.size && !scope.groups?.includes("all"))
    return { ...scope, selector };
  return nodes.length === ofReader.size ? { ...reader, selector } : { nodes, selector };
}

function nodesOf({ groups = [], nodes = [] }: Audience, members: Members): Set<string> {
  return new Set([...groups.flatMap((group) => members.get(group) ?? []), ...nodes]);
}
