// A backtracking matcher that counts its moves. JavaScript's own cannot be interrupted but by a
// watchdog thread for each call, and differs from Python's in what repeated groups capture.
import { Problem } from "../../../apis/problem.ts";
import { quoted } from "../../../apis/values/value.ts";
import { spend } from "../runtime/budget.ts";
import type { CharacterSet } from "./characters.ts";

/** Does one thing at `machine.at`. Returns what to do next, or null to go back to the last choice. */
export type Move = (machine: Machine) => Move | null;

/** What ends a successful attempt. It is never called. */
export const DONE: Move = () => null;

// A pattern starts with a reserve of moves, and earns some back for each character that it gets
// past. So matching takes time in proportion to the text, plus less than a second.
const RESERVE = 30_000_000;
const MOVES_A_CHARACTER = 200;
const MOVES_A_STEP = 8;
const MOVES_A_PAYMENT = 4096;
const MAX_CHOICES = 4_000_000;

/** A choice that only puts a register back: `at` is its number and `note` its old value. */
const RESTORE: Move = (machine) => {
  machine.registers[machine.at] = machine.note;
  return null;
};

export class Machine {
  text = "";
  at = 0;
  /** What was remembered with the choice that is being resumed. */
  note = 0;
  /** The bounds of the groups, then the state of loops and look-arounds. -1 is unset. */
  readonly registers: number[];
  /** Moves made since the last payment. */
  moves = 0;
  /** How many choices are open. */
  height = 0;
  private readonly choices: Move[] = [];
  private readonly places: number[] = [];
  private readonly notes: number[] = [];
  private reserve = RESERVE;
  private readonly source: string;

  constructor(source: string, registerCount: number) {
    this.source = source;
    this.registers = new Array<number>(registerCount).fill(-1);
  }

  /** Leaves `at` at the end of the match. After a failure every register is unset again. */
  attempt(first: Move, start: number, accepts: (end: number) => boolean): boolean {
    this.at = start;
    let move: Move | null = first;
    while (true) {
      if (++this.moves > MOVES_A_PAYMENT) this.pay();
      if (move === DONE && accepts(this.at)) return true;
      move = move === DONE ? null : move(this);
      move ??= this.resume();
      if (!move) return false;
    }
  }

  begin(text: string): void {
    this.text = text;
    this.height = 0;
    this.moves += this.registers.length;
    this.registers.fill(-1);
  }

  earn(characters: number): void {
    this.reserve = Math.min(RESERVE, this.reserve + characters * MOVES_A_CHARACTER);
  }

  pay(): void {
    const { moves } = this;
    this.moves = 0;
    this.reserve -= moves;
    if (this.reserve < 0 || this.height > MAX_CHOICES) {
      throw new Problem({
        code: "LimitExceeded",
        message: `the regular expression ${quoted(this.source)} takes too long to match`,
        remedy: "Rewrite repetitions that can match the same text in many ways, such as (a+)+.",
      });
    }
    spend(moves / MOVES_A_STEP);
  }

  /** Steps over one character, if it is in the set. */
  take(set: CharacterSet): boolean {
    if (this.at >= this.text.length) return false;
    const codePoint = this.text.codePointAt(this.at) ?? 0;
    if (codePoint > 0x7f) this.moves += set.cost;
    if (!set.has(codePoint)) return false;
    this.at += codePoint > 0xffff ? 2 : 1;
    return true;
  }

  /** Steps over as many as there are, up to `limit`, and returns their number. */
  takeMany(set: CharacterSet, limit: number): number {
    let count = 0;
    while (count < limit && this.take(set)) count++;
    this.moves += count;
    return count;
  }

  get(register: number): number {
    return this.registers[register] ?? -1;
  }

  set(register: number, value: number): void {
    this.remember(RESTORE, register, this.get(register));
    this.registers[register] = value;
  }

  /** If what follows fails, matching goes on with `move` at `at`. */
  remember(move: Move, at: number, note = 0): void {
    this.choices[this.height] = move;
    this.places[this.height] = at;
    this.notes[this.height++] = note;
  }

  /** Forgets the choices made since there were `height`, but not how to restore the registers. */
  cut(height: number): void {
    const top = this.height;
    this.moves += top - height;
    this.height = height;
    for (let index = height; index < top; index++) {
      if (this.choices[index] !== RESTORE) continue;
      this.remember(RESTORE, this.places[index] ?? 0, this.notes[index]);
    }
  }

  private resume(): Move | null {
    if (this.height === 0) return null;
    const index = --this.height;
    this.at = this.places[index] ?? 0;
    this.note = this.notes[index] ?? 0;
    return this.choices[index] ?? null;
  }
}
