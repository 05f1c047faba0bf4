// Finds what serves a path among one host's entrances.
import type { Entrance } from "../orders.ts";

interface Ending<Target> {
  target: Target;
  methods: string[] | undefined;
  /** The name of each segment that is a parameter, by its place. */
  names: [index: number, name: string][];
}

interface Fork<Target> {
  literals: Map<string, Fork<Target>>;
  parameter?: Fork<Target>;
  /** For the path that ends here, and for that and all beneath it. */
  exact: Ending<Target>[];
  beneath: Ending<Target>[];
}

export interface Match<Target> {
  target: Target;
  /** Like a query string. Empty if it has none. */
  parameters: string;
}

export class Paths<Target> {
  private readonly root = newFork<Target>();

  add({ path, isExact, methods }: Entrance, target: Target): void {
    const names: Ending<Target>["names"] = [];
    let fork = this.root;
    for (const [index, segment] of segmentsOf(path).entries()) {
      if (segment.startsWith(":")) {
        names.push([index, segment.slice(1)]);
        fork = fork.parameter ??= newFork();
      } else {
        const next = fork.literals.get(segment) ?? newFork();
        fork.literals.set(segment, next);
        fork = next;
      }
    }
    fork[isExact ? "exact" : "beneath"].push({ target, methods, names });
  }

  /**
   * Segment by segment, a literal wins over a parameter, and that over a shorter path. If there are
   * entrances only for other methods, it gives those methods.
   */
  find(path: string, method: string): Match<Target> | string[] {
    const segments = segmentsOf(path);
    const others: string[] = [];
    const choose = (endings: Ending<Target>[]): Ending<Target> | undefined =>
      endings.find(({ methods }) => {
        if (!methods || methods.includes(method)) return true;
        others.push(...methods);
        return false;
      });
    const descend = (fork: Fork<Target> | undefined, depth: number): Ending<Target> | undefined => {
      const segment = segments[depth];
      if (!fork) return undefined;
      if (segment === undefined) return choose(fork.exact) ?? choose(fork.beneath);
      return (
        descend(fork.literals.get(segment), depth + 1) ??
        (segment === "" ? undefined : descend(fork.parameter, depth + 1)) ??
        choose(fork.beneath)
      );
    };
    const ending = descend(this.root, 0);
    if (!ending) return [...new Set(others)];
    const pairs = ending.names.map(([index, name]) => `${name}=${asValue(segments[index] ?? "")}`);
    return { target: ending.target, parameters: pairs.join("&") };
  }
}

function newFork<Target>(): Fork<Target> {
  return { literals: new Map(), exact: [], beneath: [] };
}

function segmentsOf(path: string): string[] {
  const segments = path.split("/").slice(1);
  if (segments.at(-1) === "") segments.pop();
  return segments;
}

/** A segment is escaped already, but for what only a query gives a meaning. */
function asValue(segment: string): string {
  return segment.replace(/[&=+;]/g, (character) => encodeURIComponent(character));
}
