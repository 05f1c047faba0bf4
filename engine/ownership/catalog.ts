import { Problem } from "../../apis/problem.ts";
import type { Contents } from "../journal/contents.ts";
import type { Host } from "../module/host.ts";
import type { Module } from "../module/module.ts";
import type { ModuleSet } from "../module/module-set.ts";
import { loadOwnModule } from "../module/own.ts";
import type { Facet, ResourceKind } from "../module/resource.ts";
import type { ModuleName, Move, Stake } from "./model.ts";

/** Gives stored claims their meaning again. */
export class Catalog {
  readonly modules: ModuleSet;
  readonly contents: Contents;

  constructor(modules: ModuleSet, contents: Contents) {
    this.modules = modules;
    this.contents = contents;
  }

  moduleOf({ module: name, source }: ModuleName): Module {
    const module = source ? loadOwnModule(source) : this.modules.get(name);
    if (module) return module;
    throw unknownModule(name);
  }

  kindOf(stake: ModuleName & Pick<Stake, "facet">): ResourceKind {
    return this.facetOf(stake).kind;
  }

  /** What these claims, in order, want of a state. */
  fold(stakes: readonly Stake[], state: unknown): unknown {
    return stakes.reduce(
      (current, stake) =>
        this.facetOf(stake).want(this.contents.fetch(stake.wish), current, stake.id),
      state,
    );
  }

  /** Undefined if one of them cannot be met from that state. */
  tryFold(stakes: readonly Stake[], state: unknown): unknown {
    try {
      return this.fold(stakes, state);
    } catch (error) {
      if (error instanceof Problem) return undefined;
      throw error;
    }
  }

  /** How to write. Where the claims differ, the first that says anything has its way. */
  optionsOf({ stakes, awaited = [] }: Move): unknown {
    const all = [...stakes, ...awaited].flatMap(({ options }) => options ?? []);
    if (all.length < 2) return this.contents.fetch(all[0]);
    const given = all
      .flatMap((it) => Object.entries(it))
      .filter(([, value]) => value !== undefined);
    // A flag that is off has not been asked for.
    const asked = given.filter(([, value]) => value !== false);
    return this.contents.fetch(Object.fromEntries([...given, ...asked.reverse()]));
  }

  private facetOf(stake: ModuleName & Pick<Stake, "facet">): Facet {
    const module = this.moduleOf(stake);
    const facet = stake.facet;
    const found =
      module.type === "resource" && (facet === undefined ? module : module.facets?.[facet]);
    if (found) return found;
    throw unknownModule(stake.module);
  }
}

/** The states of several resources, as a plan's earlier changes would have left them. */
export async function readStates(
  kind: ResourceKind,
  ids: readonly string[],
  host: Host,
): Promise<Map<string, unknown>> {
  const overlay = host.overlay(kind);
  const states = new Map(ids.map((id) => [id, overlay.get(id)]));
  const unplanned = ids.filter((id) => states.get(id) === undefined);
  const batch = unplanned.length > 0 ? await kind.batch?.read(unplanned, host) : undefined;
  for (const [index, id] of unplanned.entries()) {
    states.set(id, batch ? batch[index] : await kind.read(id, host));
  }
  return states;
}

export async function readState(kind: ResourceKind, id: string, host: Host): Promise<unknown> {
  return (await readStates(kind, [id], host)).get(id);
}

function unknownModule(name: string): Problem {
  return new Problem({
    code: "Environment",
    message: `this version of tend does not know what the module "${name}" recorded`,
    remedy: "Upgrade tend on this node.",
  });
}
