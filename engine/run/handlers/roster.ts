// The handlers that a run has met so far, and what each answers to.
import { isTemplated } from "../../compile/value.ts";
import type { Handler, IncludedFile, Step } from "../../compile/model.ts";
import { Unknowable } from "../../module/overlay.ts";
import { tryRendering } from "../label.ts";
import { OUTERMOST, type BoundHandler, type HandlerList, type Place } from "../place.ts";
import type { Commons } from "../roles/commons.ts";
import { Scope, type Globals } from "../scope.ts";
import { idOf, type Broadcast } from "./ledger.ts";

const AS_HANDLER = { ...OUTERMOST, isInHandler: true };

export interface Hearer {
  bound: BoundHandler;
  /** In a plan, why it cannot be known whether it listens. */
  doubt?: string;
}

/** For each role that has been announced, the copies that stand in for its handlers until it runs. */
type StandIns = Map<Step, HandlerList | undefined>;

export class Roster {
  /** Where the TaskBook's own steps stand. */
  readonly outermost: Place;
  /** Grows with each inclusion. */
  readonly byId = new Map<string, BoundHandler>();
  private readonly globals: Globals;
  /** The copies of each included handler, by file in the order of their first inclusion. */
  private readonly copies = new Map<Handler, BoundHandler[]>();
  private readonly own: HandlerList;
  /** By each name and topic that is written out. */
  private readonly plain = new Map<string, BoundHandler[]>();
  private readonly templated: BoundHandler[] = [];
  private readonly lineages = new Map<string, number>();
  private readonly standIns = new WeakMap<Commons, StandIns>();

  constructor(handlers: readonly Handler[], globals: Globals) {
    this.globals = globals;
    this.own = this.enrol(handlers, AS_HANDLER, ({ name }) => name);
    this.outermost = { ...OUTERMOST, handlers: [this.own] };
  }

  /**
   * Adds the handlers of an included file. Returns the place of its steps, which can name them.
   * A role takes over the copies that have stood in for its own since it was announced.
   */
  adopt({ path, handlers }: IncludedFile, place: Place, standIns?: HandlerList): Place {
    if (handlers.length === 0) return place;
    const inherited = inheritedByHandlers(place);
    if (standIns) {
      const lists = [standIns, ...place.handlers];
      for (const bound of standIns.byName.values()) {
        bound.place = { ...bound.place, ...inherited, handlers: lists };
      }
      return { ...place, handlers: lists };
    }

    const repeats = this.lineages.get(path + place.lineage) ?? 0;
    this.lineages.set(path + place.lineage, repeats + 1);
    const lineage = repeats === 0 ? place.lineage : `${place.lineage}/${repeats}`;
    const theirs = { ...AS_HANDLER, ...inherited, lineage, handlers: place.handlers };
    const list = this.enrol(handlers, theirs, ({ name }) =>
      idOf({ kind: "included", path, name, lineage }),
    );
    for (const bound of list.byName.values()) append(this.copies, bound.handler, bound);
    return { ...place, handlers: [list, ...place.handlers] };
  }

  standInsOf({ outermost }: Commons): StandIns {
    const standIns = this.standIns.get(outermost) ?? new Map<Step, undefined>();
    this.standIns.set(outermost, standIns);
    return standIns;
  }

  /** All copies of one handler come before any of the next, and the TaskBook's own come last. */
  inOrder(): BoundHandler[] {
    return [...[...this.copies.values()].flat(), ...this.own.byName.values()];
  }

  copiesOf(handler: Handler | undefined): BoundHandler[] {
    return (handler && this.copies.get(handler)) ?? [];
  }

  /** The handler that steps at a place mean by a name. */
  nearest(name: string, place: Place): BoundHandler | undefined {
    for (const { byName, templated } of place.handlers) {
      const bound = byName.get(name) ?? templated.find((it) => this.nameOf(it) === name);
      if (bound) return bound;
    }
    return undefined;
  }

  /** Among those that came after the first `count`. */
  hearers({ name, isByName, isForIncluded }: Broadcast, count: number): Hearer[] {
    const first = isForIncluded ? Math.max(count, this.own.byName.size) : count;
    const candidates = new Set([...(this.plain.get(name) ?? []), ...this.templated]);
    return [...candidates].flatMap((bound): Hearer[] => {
      if (bound.number < first) return [];
      if (isByName && this.nameOf(bound) === name) return [{ bound }];
      try {
        const topics = bound.handler.listen.renderOne("listen", this.scopeOf(bound));
        return Array.isArray(topics) && topics.includes(name) ? [{ bound }] : [];
      } catch (error) {
        if (error instanceof Unknowable) return [{ bound, doubt: error.message }];
        throw error;
      }
    });
  }

  scopeOf({ place }: BoundHandler): Scope {
    return new Scope(this.globals, place.frame);
  }

  private nameOf(bound: BoundHandler): unknown {
    return tryRendering(bound.handler.step.settings, "name", this.scopeOf(bound));
  }

  private enrol(
    handlers: readonly Handler[],
    around: Place,
    idFor: (handler: Handler) => string,
  ): HandlerList {
    const list: HandlerList = { byName: new Map(), templated: [] };
    const place = { ...around, handlers: [list, ...around.handlers] };
    for (const handler of handlers) {
      const bound = { id: idFor(handler), number: this.byId.size, handler, place };
      const names = [handler.name, ...handler.topics];
      this.byId.set(bound.id, bound);
      list.byName.set(handler.name, bound);
      if (isTemplated(handler.name)) list.templated.push(bound);
      if (names.some(isTemplated)) this.templated.push(bound);
      else for (const name of names) append(this.plain, name, bound);
    }
    return list;
  }
}

function inheritedByHandlers(place: Place): Partial<Place> {
  const { frame, commons, includes, conditions, delegate, isSecret, surrounders, dryRun } = place;
  return { frame, commons, includes, conditions, delegate, isSecret, surrounders, dryRun };
}

function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key) ?? [];
  lists.set(key, list);
  list.push(item);
}
