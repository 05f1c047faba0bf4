// Compares a host with what a TaskBook's record says. Nothing is rendered and nothing written.
import { asProblem, Problem } from "../../apis/problem.ts";
import { readState, readStates } from "../ownership/catalog.ts";
import type { Move, Stake, Stakes } from "../ownership/model.ts";
import type { Neighbours } from "../ownership/neighbours.ts";
import { isSame } from "../ownership/same.ts";
import { hostAt, type Worksite } from "../ownership/worksite.ts";

/** A reading must not hold up repair for as long as a step may take. */
const READ_TIMEOUT_MS = 60_000;

export type Finding =
  /** `broken` are the claims that no longer hold. */
  { stakes: Stakes; move: Move; broken: Stakes } | { stakes: Stakes; problem: Problem };

export class Inspector {
  private readonly site: Worksite;
  private readonly neighbours: Neighbours;

  constructor(site: Worksite, neighbours: Neighbours) {
    this.site = site;
    this.neighbours = neighbours;
  }

  /** Undefined if the resource is as its claims want it. */
  async inspect(stakes: Stakes, known?: unknown): Promise<Finding | undefined> {
    try {
      const kind = this.site.catalog.kindOf(stakes[0]);
      const host = hostAt(this.site, READ_TIMEOUT_MS);
      const state = known === undefined ? await readState(kind, stakes[0].id, host) : known;
      return this.judge(stakes, state);
    } catch (error) {
      return { stakes, problem: asProblem(error) };
    }
  }

  /** In the order of the resources. */
  async inspectAll(groups: readonly Stakes[]): Promise<Finding[]> {
    const known = await this.readBatches(groups);
    const findings: Finding[] = [];
    for (const stakes of groups) {
      if (this.site.options.signal.aborted) break;
      const [{ kind, id }] = stakes;
      const finding = await this.inspect(stakes, known.get(kind)?.get(id));
      if (finding) findings.push(finding);
    }
    return findings;
  }

  /** What fails here is read again one by one, where the failure is told. */
  private async readBatches(groups: readonly Stakes[]): Promise<Map<string, Map<string, unknown>>> {
    const firsts = groups.map(([first]) => first);
    const known = new Map<string, Map<string, unknown>>();
    for (const [name, stake] of new Map(firsts.map((it) => [it.kind, it]))) {
      try {
        const kind = this.site.catalog.kindOf(stake);
        if (!kind.batch) continue;
        const ids = firsts.filter((it) => it.kind === name).map(({ id }) => id);
        known.set(name, await readStates(kind, ids, hostAt(this.site, READ_TIMEOUT_MS)));
      } catch {
        continue;
      }
    }
    return known;
  }

  private judge(stakes: Stakes, before: unknown): Finding | undefined {
    const { catalog } = this.site;
    const broken: Stake[] = [];
    let after = before;
    for (const stake of stakes) {
      const next = catalog.fold([stake], after);
      if (!isSame(next, after)) broken.push(stake);
      after = next;
    }
    const [first, ...others] = broken;
    if (!first || isSame(before, after)) return undefined;

    const later = this.neighbours.overriding(first);
    if (later.length > 0) {
      after = catalog.tryFold(later, after);
      // Whatever is amiss then is for those that ran later to see to.
      if (after === undefined || isSame(catalog.tryFold(later, before), after)) {
        return undefined;
      }
    }

    const change = { id: first.id, before, after };
    const conflict = this.neighbours.conflictOver(stakes, change);
    if (conflict) throw conflict;
    if (!isSame(catalog.tryFold([...stakes, ...later], after), after)) throw restless(first.id);
    return { stakes, move: { stakes, change }, broken: [first, ...others] };
  }
}

function restless(id: string): Problem {
  return new Problem({
    code: "Refused",
    message: `the steps that manage ${id} never settle: together they would change it every time`,
    remedy: "Make them agree.",
  });
}
