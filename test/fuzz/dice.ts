import fc from "fast-check";
import { seeded } from "../daemon/gossip/simulator.ts";

/** The choices behind a run of inputs, all of which follow from its seed. */
export class Dice {
  private readonly random: () => number;

  constructor(seed: number) {
    this.random = seeded(seed);
  }

  below(bound: number) {
    return Math.floor(this.random() * bound);
  }

  oneIn(times: number) {
    return this.below(times) === 0;
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.below(choices.length)]!;
  }

  /** From one to `most` of them. */
  some<T>(most: number, make: () => T) {
    return Array.from({ length: 1 + this.below(most) }, make);
  }

  seed() {
    return this.below(2 ** 31);
  }

  sample<T>(arbitrary: fc.Arbitrary<T>) {
    return fc.sample(arbitrary, { seed: this.seed(), numRuns: 1 })[0]!;
  }
}
