// Works out what the next steps would change, if each found the host as it is now. It changes
// nothing and waits for nothing, and each step still decides for itself when its turn comes.
import type { Spec } from "../compile/parameters.ts";
import type { Expectation } from "../journal/journal.ts";
import type { Host } from "../module/host.ts";
import type { ResourceModule } from "../module/module.ts";
import type { ResourceKind } from "../module/resource.ts";
import { byResource, type Move } from "../ownership/model.ts";
import { isSame } from "../ownership/same.ts";
import type { Claimants } from "../ownership/tenure.ts";
import { trailOf } from "../ownership/trail.ts";
import { reasonToSkip } from "./condition.ts";
import { Glimpses } from "./glimpses.ts";
import { hostOf } from "./host.ts";
import { labelOf } from "./label.ts";
import type { Upcoming } from "./place.ts";
import { claimantOf } from "./recollection.ts";
import { renderSettings } from "./settings.ts";
import type { RunState } from "./state.ts";
import { reasonToLeaveOut } from "./tags.ts";

/** Whether it is done once, here, with tend's own rights, and with no other node waiting for it. */
export function isPlain({ step, place }: Upcoming): boolean {
  const isCoordinated = step.isSerial || step.isBarrier || step.isDelegated || !!step.once;
  const isInSpecialPlace =
    place.isValidated ||
    place.isVerifying ||
    place.surrounders.length > 0 ||
    (place.delegate ?? place.dryRun) !== undefined;
  return !isCoordinated && !isInSpecialPlace && !step.surrounds && !step.retry;
}

export class Lookout {
  private readonly run: RunState;
  private readonly kind: ResourceKind;
  private readonly tenure: Claimants;
  private readonly deadline: number;
  private readonly glimpses = new Glimpses();

  constructor(run: RunState, kind: ResourceKind, deadline: number) {
    this.run = run;
    this.kind = kind;
    this.tenure = run.tenure.tentative();
    this.deadline = deadline;
  }

  /** To be asked of each in turn. Undefined if it cannot be told, and then nor can the rest. */
  async expectationOf(upcoming: Upcoming): Promise<Expectation | undefined> {
    // Whatever is wrong with a step is reported at its turn.
    return this.workOut(upcoming).catch(() => undefined);
  }

  private async workOut(upcoming: Upcoming): Promise<Expectation | undefined> {
    const { run } = this;
    const { step, scope, place, item } = upcoming;
    const { body } = step;
    if (body.type !== "module" || !isPlain(upcoming)) return undefined;
    const { module, parameters } = body;
    if (module.type !== "resource" || !module.isSelfContained) return undefined;

    const position = place.position.join();
    const skip =
      reasonToLeaveOut(step, place, run.job, run.library) ?? reasonToSkip(step, scope, place);
    if (skip !== undefined) return { step: "", position, moves: [] };
    const spec = parameters.render(scope);
    if (step.settings.renderOne("dryRun", scope) || !module.isSelfContained(spec)) return undefined;

    const label = labelOf(step, scope, { item, isPatient: true, isSecret: place.isSecret });
    const moves = await this.movesOf(module, spec, upcoming, label);
    return moves && { step: label, position, moves };
  }

  private async movesOf(
    module: ResourceModule,
    spec: Spec,
    { step, scope, place, item }: Upcoming,
    label: string,
  ): Promise<Move[] | undefined> {
    const { run, kind } = this;
    const host: Host = {
      ...hostOf(run.options, this.deadline, run.forecast),
      glimpses: this.glimpses,
      holdsSecret: (text) => place.isSecret || run.secrets.isIn(text),
    };
    const { notified } = renderSettings(run, step, scope, place);
    const turn = { label, place: { ...place, trail: trailOf(step, place.trail, item) } };
    const claimant = claimantOf(this.tenure, turn, notified);
    const claims = await module.claims(spec, host, scope.files);

    const moves: Move[] = [];
    for (const stakes of byResource(claimant.stake(module, claims)).values()) {
      const [{ id }] = stakes;
      // A resumed run makes these moves again, which must not be a second change.
      if (run.catalog.kindOf(stakes[0]) !== kind || stakes.some((it) => it.isOneOff))
        return undefined;
      const before = await kind.read(id, host);
      const { after, awaited } = claimant.want(stakes, before);
      if (!isSame(before, after)) moves.push({ stakes, change: { id, before, after }, awaited });
    }
    return moves;
  }
}
