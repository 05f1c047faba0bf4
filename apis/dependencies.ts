// `dependsOn` between the TaskBooks of a namespace.
import type { ProblemData } from "./problem.ts";

export interface Dependent {
  namespace: string;
  name: string;
  dependsOn: readonly string[];
}

/** The same TaskBooks in their order, but each after those of them that it depends on. */
export function inDependencyOrder<Book>(
  books: readonly Book[],
  describe: (book: Book) => Dependent,
): Book[] {
  const described = books.map((book) => ({ book, ...describe(book) }));
  const byId = new Map(described.map((it) => [`${it.namespace}/${it.name}`, it]));
  const seen = new Set<unknown>();
  const ordered: Book[] = [];
  const visit = (entry: (typeof described)[number] | undefined): void => {
    if (!entry || seen.has(entry)) return;
    seen.add(entry);
    for (const name of entry.dependsOn) visit(byId.get(`${entry.namespace}/${name}`));
    ordered.push(entry.book);
  };
  described.forEach(visit);
  return ordered;
}

/** Refuses a TaskBook that depends on itself, through however many others. */
export function dependencyCycle(
  start: string,
  dependenciesOf: (name: string) => readonly string[],
): ProblemData | undefined {
  const ways = new Map([[start, [start]]]);
  for (const [name, way] of ways) {
    for (const next of dependenciesOf(name)) {
      if (!ways.has(next)) ways.set(next, [...way, next]);
      if (next !== start) continue;
      return {
        code: "InvalidValue",
        message: `"dependsOn" makes a cycle: ${[...way, start].join(" -> ")}`,
        remedy: "Remove one of these dependencies.",
      };
    }
  }
  return undefined;
}
