// Python's `random.Random`: the Mersenne Twister, seeded and drawn from in the same way, so that
// `60 | random(seed=node.name)` picks the minute that it picked under Ansible.
import { spend } from "../runtime/budget.ts";

const SIZE = 624;
const OFFSET = 397;

export class Random {
  private readonly state = new Uint32Array(SIZE);
  private index = 0;

  constructor(seed: bigint) {
    spend(SIZE / 8);
    const key: number[] = [];
    for (let rest = seed < 0n ? -seed : seed; rest > 0n || key.length === 0; rest >>= 32n) {
      key.push(Number(rest & 0xffffffffn));
      spend(key.length / 64);
    }

    const { state } = this;
    state[0] = 19650218;
    for (let at = 1; at < SIZE; at++) state[at] = this.scrambled(at - 1, 1812433253) + at;

    let at = 1;
    const stir = (multiplier: number, addend: number): void => {
      state[at] = (this.word(at) ^ this.scrambled(at - 1, multiplier)) + addend;
      if (++at < SIZE) return;
      state[0] = this.word(SIZE - 1);
      at = 1;
    };
    for (let round = 0; round < Math.max(SIZE, key.length); round++) {
      const part = round % key.length;
      stir(1664525, (key[part] ?? 0) + part);
    }
    for (let round = 1; round < SIZE; round++) stir(1566083941, -at);
    state[0] = 0x80000000;
  }

  /** A number from zero up to `bound`, which must be positive and is never reached. */
  below(bound: bigint): bigint {
    const bits = bound.toString(2).length;
    while (true) {
      let drawn = 0n;
      for (let filled = 0; filled < bits; filled += 32) {
        drawn |= BigInt(this.next() >>> Math.max(0, filled + 32 - bits)) << BigInt(filled);
      }
      if (drawn < bound) return drawn;
    }
  }

  private next(): number {
    spend(1);
    const at = this.index;
    this.index = (at + 1) % SIZE;
    const joined = (this.word(at) & 0x80000000) | (this.word(at + 1) & 0x7fffffff);
    let word = this.word(at + OFFSET) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    this.state[at] = word;

    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  }

  private word(at: number): number {
    return this.state[at % SIZE] ?? 0;
  }

  private scrambled(at: number, multiplier: number): number {
    return Math.imul(this.word(at) ^ (this.word(at) >>> 30), multiplier);
  }
}
