// A file that is included twice has its handlers twice. They run once if they would do the same.
import { encodeValue } from "../../../apis/values/codec.ts";
import type { Handler } from "../../compile/model.ts";
import { LazyMap, OMIT } from "../../template/contract.ts";
import { cannotBeRendered } from "../label.ts";
import type { BoundHandler } from "../place.ts";
import type { Roster } from "./roster.ts";

/** A copy that has run. */
export interface Performance {
  bound: BoundHandler;
  /** The ledger's clock when it started. */
  startedAt: number;
  doubt: string | undefined;
}

/** Use its methods with `whenReady`. */
export class Twins {
  private readonly roster: Roster;
  /** For each handler, the sets of names that its copies read, and then by what those stood for. */
  private readonly done = new Map<Handler, Map<string, Map<string, Performance>>>();

  constructor(roster: Roster) {
    this.roster = roster;
  }

  note(performance: Performance, lookups: ReadonlySet<string>): void {
    const { bound } = performance;
    if (this.roster.copiesOf(bound.handler).length < 2) return;
    const names = [...lookups].sort().join();
    const view = this.viewOf(bound, names);
    const byNames = this.done.get(bound.handler) ?? new Map<string, Map<string, Performance>>();
    const byView = byNames.get(names) ?? new Map<string, Performance>();
    this.done.set(bound.handler, byNames.set(names, byView.set(view, performance)));
  }

  /** The copy that has run already, having read just what this one would. */
  find(bound: BoundHandler): Performance | undefined {
    for (const [names, byView] of this.done.get(bound.handler) ?? []) {
      const performance = byView.get(this.viewOf(bound, names));
      if (performance) return performance;
    }
    return undefined;
  }

  /** Only the names of its own inclusion, and the node that it is for, can differ from copy to copy. */
  private viewOf(bound: BoundHandler, names: string): string {
    const scope = this.roster.scopeOf(bound);
    const local = new Set(scope.frame.names());
    const spell = (name: string): string => {
      try {
        const data = scope.lookup(name) ?? null;
        if (data instanceof LazyMap) return bound.id;
        return data === OMIT ? "omit" : encodeValue(data);
      } catch (error) {
        if (cannotBeRendered(error)) return bound.id;
        throw error;
      }
    };
    const values = names.split(",").map((name) => (local.has(name) ? spell(name) : ""));
    return JSON.stringify([bound.place.delegate, values]);
  }
}
