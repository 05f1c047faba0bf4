// `dependsOn` and `after` between the TaskBooks, or the Resources, of a namespace.
import type { ProblemData } from "./problem.ts";

const LONGEST_CHAIN = 20;

export interface Dependent {
  namespace: string;
  name: string;
  dependsOn: readonly string[];
}

/** The same objects in their order, but each after those of them that it depends on. */
export function inDependencyOrder<Book>(
  books: readonly Book[],
  describe: (book: Book) => Dependent,
): Book[] {
  const described = books.map((book) => ({ book, ...describe(book) }));
  const byId = new Map(described.map((it) => [`${it.namespace}/${it.name}`, it]));
  const ordered: Book[] = [];
  walk(described, {
    next: ({ namespace, dependsOn }) =>
      dependsOn.flatMap((it) => byId.get(`${namespace}/${it}`) ?? []),
    leave: ({ book }) => ordered.push(book),
  });
  return ordered;
}

/** The members of one cycle, each before the one that it depends on, if there is any. */
export function cycleAmong(
  names: Iterable<string>,
  dependenciesOf: (name: string) => Iterable<string>,
): string[] | undefined {
  let cycle: string[] | undefined;
  walk(names, {
    next: dependenciesOf,
    onCycle: (name, path) => (cycle ??= [...path].slice([...path].indexOf(name))),
  });
  return cycle;
}

/** These names and all that they lead to, each after those that it leads to. */
export function reachedFrom(
  names: Iterable<string>,
  next: (name: string) => Iterable<string>,
): string[] {
  const reached: string[] = [];
  walk(names, { next, leave: (name) => reached.push(name) });
  return reached;
}

/** As in `a -> b -> a`. */
export function describeCycle(cycle: readonly string[], start: string): string {
  const at = cycle.indexOf(start);
  const chain = [...cycle.slice(at), ...cycle.slice(0, at)];
  if (chain.length > LONGEST_CHAIN)
    chain.splice(LONGEST_CHAIN - 1, chain.length - LONGEST_CHAIN, "...");
  return [...chain, start].join(" -> ");
}

export function refusalOfCycle(
  cycle: readonly string[],
  start: string,
  field = "dependsOn",
): ProblemData {
  const message = `"${field}" makes a cycle: ${describeCycle(cycle, start)}`;
  return { code: "InvalidValue", message, remedy: "Remove one of these dependencies." };
}

interface Visitor<Item> {
  next(item: Item): Iterable<Item>;
  leave?(item: Item): unknown;
  onCycle?(item: Item, path: ReadonlySet<Item>): unknown;
}

/** Depth first, and without recursion, since a chain may be thousands long. */
function walk<Item>(starts: Iterable<Item>, visitor: Visitor<Item>): void {
  const seen = new Set<Item>();
  const path = new Set<Item>();
  const stack: { item?: Item; rest: Iterator<Item> }[] = [{ rest: starts[Symbol.iterator]() }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const step = top.rest.next();
    if (step.done) {
      stack.pop();
      if (top.item !== undefined && path.delete(top.item)) visitor.leave?.(top.item);
    } else if (path.has(step.value)) {
      visitor.onCycle?.(step.value, path);
    } else if (!seen.has(step.value)) {
      seen.add(step.value);
      path.add(step.value);
      stack.push({ item: step.value, rest: visitor.next(step.value)[Symbol.iterator]() });
    }
  }
}

/** Refuses a TaskBook that depends on itself, through however many others. */
export function dependencyCycle(
  start: string,
  dependenciesOf: (name: string) => readonly string[],
  field?: string,
): ProblemData | undefined {
  const ways = new Map([[start, [start]]]);
  for (const [name, way] of ways) {
    for (const next of dependenciesOf(name)) {
      if (!ways.has(next)) ways.set(next, [...way, next]);
      if (next !== start) continue;
      return refusalOfCycle(way, start, field);
    }
  }
  return undefined;
}
