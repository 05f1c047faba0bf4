// Fuzzes one target for a while.
import { Cage, TOO_SLOW, type Caps, type Fault } from "./cage.ts";
import { Dice } from "./dice.ts";
import { shrink } from "./shrink.ts";
import { loadTarget, type Input } from "./target.ts";

export interface Plan {
  seed: number;
  caps: Caps;
  seconds: number;
  mostInputs: number;
  /** For each finding, beside `seconds`. */
  shrinkSeconds: number;
}

export interface Finding extends Fault {
  /** Which of the seed's inputs it was, from 1. */
  number: number;
  input: Input;
}

export async function campaign(url: string, plan: Plan, onFinding: (finding: Finding) => void) {
  const target = await loadTarget(url);
  const dice = new Dice(plan.seed);
  const cage = new Cage(url, plan.caps);
  const kinds = new Set<string>();
  const counts = { inputs: 0, taken: 0, faults: 0 };
  try {
    for (let leftMs = plan.seconds * 1000; leftMs > 0 && counts.inputs < plan.mostInputs;) {
      const start = performance.now();
      const input = target.draw(dice);
      const { isTaken, fault } = await cage.check(input);
      // The first input pays for the start of the child.
      if (counts.inputs++ > 0) leftMs -= performance.now() - start;
      if (isTaken) counts.taken++;
      if (!fault) continue;

      counts.faults++;
      // Nothing tells one hang from another, and each try at shrinking one would take the whole cap.
      const isHang = fault.kind === TOO_SLOW;
      if (kinds.has(fault.kind) && !isHang) continue;
      kinds.add(fault.kind);
      const least = isHang ? input : await shrunk(input, fault, cage, plan.shrinkSeconds);
      onFinding({ ...fault, number: counts.inputs, input: least });
    }
    return counts;
  } finally {
    await cage.close();
  }
}

function shrunk(input: Input, { kind }: Fault, cage: Cage, seconds: number) {
  const end = performance.now() + seconds * 1000;
  const failsAlike = async (less: Input) => (await cage.check(less)).fault?.kind === kind;
  return shrink(input, failsAlike, () => performance.now() < end);
}
