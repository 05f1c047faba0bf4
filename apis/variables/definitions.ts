// Where a variable's value on one node comes from, and what it overrode.
import { SPECIFICITY, type Fleet, type FleetNode } from "../fleet.ts";
import { Variable } from "../kinds/variable.ts";
import { specOf } from "../manifests/spec.ts";
import { sourcedSpec, type TendObject } from "../object.ts";
import type { Location, ProblemData } from "../problem.ts";
import type { Value, ValueMap } from "../values/value.ts";
import { layersOf, type Layer, type RoleFile } from "./book-layers.ts";
import { compareRanks, rankOn, type Rank } from "./ranking.ts";

/** One place that gives the variable a value. `-o json` prints this shape. */
export interface Definition {
  /** `Variable`, `ClusterVariable`, `TaskBook`, `role` or `--var`. */
  kind: string;
  /** Of the object. For `--var`, of the TaskBook that it was given to. */
  name: string;
  standing: "wins" | "ties" | "overridden" | "unused";
  /** How strong it is, or why it is not used. */
  reason: string;
  /** As written. For a computed value, its step. */
  value: Value;
  isComputed: boolean;
  at?: Location;
}

export interface Explanation {
  variable: string;
  node: string;
  namespace: string;
  /** The TaskBook through whose eyes it is seen, if any targets the node. */
  taskBook?: string;
  value?: Value;
  /** Why there is no value. */
  problem?: ProblemData;
  /** Strongest first, and then those that are unused. */
  definitions: Definition[];
}

export interface BookInView {
  object: TendObject;
  overrides: ValueMap;
  /** Later ones win. */
  roles: readonly RoleFile[];
}

export interface View {
  node: FleetNode;
  fleet: Fleet;
  namespace: string;
  /** The namespace's Variables, and all ClusterVariables. */
  variables: readonly TendObject[];
  /** The names of the ClusterVariables that the namespace may see. */
  bound: ReadonlySet<string>;
  /** Those of the namespace that are of interest, the likeliest first. */
  taskBooks: readonly BookInView[];
}

const NARROWNESS = new Map<number, string>([
  [SPECIFICITY.all, "for all nodes"],
  [SPECIFICITY.group, "for a group or selector"],
  [SPECIFICITY.named, "for this node by name"],
]);

/** The TaskBook in which the variable is most worth explaining. */
export function chooseTaskBook(name: string, taskBooks: View["taskBooks"]): BookInView | undefined {
  return (
    taskBooks.find(({ overrides }) => overrides.has(name)) ??
    taskBooks.find((book) => layersOf(book).some(({ values }) => values?.get(name))) ??
    taskBooks[0]
  );
}

export function definitionsOf(name: string, view: View, chosen?: BookInView): Definition[] {
  const books = view.taskBooks.toSorted((a, b) => Number(b === chosen) - Number(a === chosen));
  const flags = books.flatMap((book) => fromFlag(name, book, book === chosen));
  const layers = view.variables
    .flatMap((object) => fromVariable(name, object, view))
    .sort((a, b) =>
      a.rank && b.rank ? compareRanks(b.rank, a.rank) : Number(!a.rank) - Number(!b.rank),
    );
  const strongest = layers[0]?.rank;
  const locals = books.flatMap((book) => fromBook(name, book, "locals", book === chosen));
  const defaults = books.flatMap((book) =>
    fromBook(name, book, "defaults", book === chosen || !!strongest),
  );

  const all = [...flags, ...locals, ...layers.map(({ definition }) => definition), ...defaults];
  const [winner, ...losers] = all.filter(({ standing }) => standing !== "unused");
  if (!winner) return all;
  for (const { rank, definition } of winner === layers[0]?.definition ? layers.slice(1) : []) {
    if (rank && strongest && compareRanks(rank, strongest) === 0) definition.standing = "ties";
  }
  const unused = all.filter(({ standing }) => standing === "unused");
  return [{ ...winner, standing: "wins" }, ...losers, ...unused];
}

/** Every name that could be explained, for "did you mean". */
export function namesIn({ variables, taskBooks }: View): Set<string> {
  const maps = [
    ...variables.flatMap((it) => ["values", "computed"].map((key) => sourcedSpec(it).get(key))),
    ...taskBooks.flatMap(layersOf).map(({ values }) => values),
  ];
  return new Set(maps.flatMap((map) => (map?.entries() ?? []).map(([name]) => name)));
}

function fromFlag(name: string, { object, overrides }: BookInView, isUsed: boolean): Definition[] {
  const value = overrides.get(name);
  if (value === undefined) return [];
  const verdict = verdictOf(isUsed, "given when it was applied", "holds in that TaskBook alone");
  return [{ kind: "--var", name: object.metadata.name, ...verdict, value, isComputed: false }];
}

function fromBook(
  name: string,
  book: BookInView,
  rank: Layer["rank"],
  isUsed: boolean,
): Definition[] {
  return layersOf(book).flatMap(({ values, strength, owner, ...layer }) => {
    const written = layer.rank === rank ? values?.get(name) : undefined;
    if (!written) return [];
    const verdict = verdictOf(isUsed, strength, "holds in that TaskBook alone");
    return [{ ...owner, ...verdict, value: written.value, isComputed: false, at: written.keyAt }];
  });
}

function fromVariable(
  name: string,
  object: TendObject,
  { node, fleet, namespace, bound }: View,
): { rank: Rank | undefined; definition: Definition }[] {
  const spec = sourcedSpec(object);
  const computed = spec.get("computed")?.get(name);
  const written = computed ?? spec.get("values")?.get(name);
  if (!written) return [];

  const { kind, metadata } = object;
  const isSeen = kind === Variable.name || bound.has(metadata.name);
  const rank = isSeen ? rankOn(node, fleet, kind, specOf(Variable, object)) : undefined;
  const verdict = verdictOf(
    rank !== undefined,
    `${NARROWNESS.get(rank?.specificity ?? 0) ?? ""}, priority ${rank?.priority ?? 0}`,
    isSeen
      ? "its target leaves this node out"
      : `no ClusterVariablesBinding shows it to "${namespace}"`,
  );
  const { value, keyAt: at } = written;
  const isComputed = computed !== undefined;
  return [{ rank, definition: { kind, name: metadata.name, ...verdict, value, isComputed, at } }];
}

function verdictOf(
  isUsed: boolean,
  strength: string,
  whyNot: string,
): Pick<Definition, "standing" | "reason"> {
  return isUsed
    ? { standing: "overridden", reason: strength }
    : { standing: "unused", reason: whyNot };
}
