// Python's `re`, within a budget.
import { spend } from "../runtime/budget.ts";
import { type CharacterSet, TEXT_START, widthAt } from "./characters.ts";
import { Machine, type Move } from "./machine.ts";
import { captured, compileMoves } from "./moves.ts";
import { parsePattern } from "./parser.ts";
import { spineOf, type Tree } from "./tree.ts";

export interface PatternFlags {
  ignoreCase?: boolean;
  multiline?: boolean;
  dotAll?: boolean;
}

export interface Match {
  start: number;
  end: number;
  text: string;
  /** By number, from the whole match at 0. Null for a group that took no part. */
  groups: (string | null)[];
}

/** What spares a search from trying every place. */
interface Shortcuts {
  isAnchored: boolean;
  /** Text that every match starts with. */
  prefix: string;
  /** The longest text that every match holds. */
  required: string;
  /** If the pattern starts like `\s+`, one failure rules out the rest of that run. */
  leadingRun: CharacterSet | undefined;
}

type Compiled = Tree & Shortcuts & { first: Move; registerCount: number };

const STEPS_A_PATTERN_CHARACTER = 20;
const CHARACTERS_A_MOVE = 16;
/** A compiled pattern takes most of a kilobyte for each of its characters. */
const MOST_CACHED_CHARACTERS = 16_384;
const cache = new Map<string, Compiled>();
let cachedCharacters = 0;

/** The result has one budget for all its uses, so compile it again for each job. That is cheap. */
export function compilePattern(source: string, flags: PatternFlags = {}): Pattern {
  const letters = `${flags.ignoreCase ? "i" : ""}${flags.multiline ? "m" : ""}${flags.dotAll ? "s" : ""}`;
  const key = `${letters}/${source}`;
  let compiled = cache.get(key);
  if (!compiled) {
    spend(source.length * STEPS_A_PATTERN_CHARACTER);
    const tree = parsePattern(source, letters);
    compiled = { ...tree, ...compileMoves(tree), ...shortcutsOf(tree) };
    remember(key, compiled);
  }
  return new Pattern(source, compiled);
}

/** The latest is kept whatever its length, since a loop may ask for it again. */
function remember(key: string, compiled: Compiled): void {
  cachedCharacters += key.length;
  if (cachedCharacters > MOST_CACHED_CHARACTERS) {
    cache.clear();
    cachedCharacters = key.length;
  }
  cache.set(key, compiled);
}

function shortcutsOf({ root, readsGroups }: Tree): Shortcuts {
  const spine = spineOf(root);
  const literals: string[] = [];
  let literal = "";
  for (const part of spine) {
    if (part.kind === "character" && part.literal !== undefined) {
      literal += part.literal;
    } else {
      literals.push(literal);
      literal = "";
    }
  }
  literals.push(literal);

  const [head] = spine;
  const run = head?.kind === "repeat" && head.max === Infinity && !readsGroups ? head.body : null;
  return {
    isAnchored: head?.kind === "anchor" && head.holds === TEXT_START,
    prefix: literals[0] ?? "",
    required: literals.reduce((a, b) => (b.length > a.length ? b : a)),
    leadingRun: run?.kind === "character" ? run.set : undefined,
  };
}

const ANY_END = (): boolean => true;

/** Every method throws the Problem `LimitExceeded` rather than take long. */
export class Pattern {
  private readonly compiled: Compiled;
  private readonly machine: Machine;

  constructor(source: string, compiled: Compiled) {
    this.compiled = compiled;
    this.machine = new Machine(source, compiled.registerCount);
  }

  get groupCount(): number {
    return this.compiled.groupCount;
  }

  get groupNames(): ReadonlyMap<string, number> {
    return this.compiled.names;
  }

  /** Whether it matches anywhere. */
  test(text: string): boolean {
    return this.find(text, 0, false, ANY_END) >= 0;
  }

  search(text: string): Match | null {
    return this.matchFrom(this.find(text, 0, false, ANY_END));
  }

  /** At the start of the text only. */
  match(text: string): Match | null {
    return this.matchFrom(this.find(text, 0, true, ANY_END));
  }

  fullMatch(text: string): Match | null {
    return this.matchFrom(this.find(text, 0, true, (end) => end === text.length));
  }

  /** An empty match may follow another match directly, but not another empty one. */
  *matches(text: string): Generator<Match> {
    for (let match = this.search(text); match;) {
      yield match;
      const { start, end } = match;
      const accepts = start === end ? (next: number) => next > end : ANY_END;
      match = this.matchFrom(this.find(text, end, false, accepts));
    }
  }

  /** Returns where the match starts, or -1. */
  private find(
    text: string,
    from: number,
    once: boolean,
    accepts: (end: number) => boolean,
  ): number {
    const { machine } = this;
    const { first, isAnchored, prefix, required, leadingRun } = this.compiled;
    machine.begin(text);
    const last = once || isAnchored ? 0 : text.length;
    let start = from <= last && this.seek(required, from) >= 0 ? from : Infinity;
    let reached = from;
    while (start <= last) {
      if (prefix !== "" && last > 0) start = this.seek(prefix, start);
      if (start < 0) break;
      machine.earn(start - reached);
      reached = start;
      if (machine.attempt(first, start, accepts)) return this.finish(start, machine.at - start);

      machine.at = start;
      if (leadingRun) machine.takeMany(leadingRun, Infinity);
      start = machine.at + widthAt(text, machine.at);
    }
    return this.finish(-1, text.length - reached);
  }

  private seek(literal: string, from: number): number {
    const { text } = this.machine;
    const index = text.indexOf(literal, from);
    this.machine.moves += Math.floor(
      ((index < 0 ? text.length : index) - from) / CHARACTERS_A_MOVE,
    );
    return index;
  }

  private finish(start: number, passed: number): number {
    this.machine.pay();
    this.machine.earn(passed + 1);
    return start;
  }

  private matchFrom(start: number): Match | null {
    if (start < 0) return null;
    const { machine } = this;
    const text = machine.text.slice(start, machine.at);
    const groups: Match["groups"] = [text];
    for (let group = 1; group <= this.groupCount; group++) groups.push(captured(machine, group));
    spend(groups.length);
    return { start, end: machine.at, text, groups };
  }
}
