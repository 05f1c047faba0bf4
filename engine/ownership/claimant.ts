import type { ResourceModule } from "../module/module.ts";
import type { Claim } from "../module/resource.ts";
import type { Catalog } from "./catalog.ts";
import type { Wanted } from "./folding.ts";
import { standingOfMade, type Move, type Origin, type Stake, type Stakes } from "./model.ts";

/** Makes the claims of one step. */
export interface Claimant {
  stake(module: ResourceModule, claims: readonly Claim[]): Stake[];
  want(stakes: Stakes, before: unknown): Wanted;
  /** Says that the claims are met, by this move or from the start. */
  hold(stakes: Stakes, move: Move | undefined): void;
}

/** How often each part has been claimed, which tells a second claim on it from the first. */
export interface Turns {
  get(part: string): number | undefined;
  set(part: string, turn: number): unknown;
}

/** One that owns nothing, as a handler's. */
export function passerBy(
  catalog: Catalog,
  origin: Origin,
  turns: Turns = new Map<string, number>(),
): Claimant {
  const stakeOf = ({ name, source }: ResourceModule, claim: Claim): Stake => {
    const named = { module: name, source, facet: claim.facet };
    const kind = catalog.kindOf(named).name;
    const part = [kind, claim.id, claim.part].join("\0");
    const turn = turns.get(part) ?? 0;
    turns.set(part, turn + 1);
    return {
      ...claim,
      ...named,
      ...origin,
      kind,
      key: `${part}\0${turn}`,
      standing: standingOfMade(claim),
    };
  };
  return {
    stake: (module, claims) => tied(claims.map((claim) => stakeOf(module, claim))),
    want: (stakes, before) => ({ after: catalog.fold(stakes, before), awaited: [] }),
    hold: () => undefined,
  };
}

function tied(stakes: Stake[]): Stake[] {
  let next: string | undefined;
  for (const stake of stakes.toReversed()) {
    if (stake.isImplied) stake.lastsWith = next;
    else next = stake.key;
  }
  return stakes;
}
