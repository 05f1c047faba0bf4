// Guesses at values, and the samples of text that they carry.
import type { Value } from "../../../apis/values/value.ts";
import { readLiteral } from "../../../engine/template/python/literal.ts";
import type { Kind } from "./yields.ts";

export interface Guess {
  kind: Kind;
  /** Of text: what it may be, with `ANY_TEXT` for each part that only a run can tell. */
  sample?: string;
  /** Of a list or a map that the project spells out. */
  written?: Value;
}

export const ANY_TEXT = "\0";
/** Stands for a fact or a name that is sure to be one plain word. */
export const ONE_WORD = "@word";
/** Text that is not known, and that nobody would take for anything else. */
export const SOME_TEXT = `@${ANY_TEXT}`;
/** Stands for one of the project's own folders. */
export const OF_PROJECT = "@project";
/** Past this many, one that may be anything stands for the rest. */
const MOST_SAMPLES = 200;
const LONGEST_SAMPLE = 4000;

export function text(sample: string): Guess {
  return { kind: "text", sample: sample.length > LONGEST_SAMPLE ? ANY_TEXT : sample };
}

export const UNKNOWN: Guess[] = [{ kind: "unknown" }];

export function ofKind(kind: Kind | "word" | undefined): Guess[] | undefined {
  if (kind === "word") return [text(ONE_WORD)];
  return kind && [kind === "text" ? text(ANY_TEXT) : { kind }];
}

export function distinct(guesses: Guess[]): Guess[] {
  const all = [
    ...new Map(guesses.map((it) => [it.written ?? `${it.kind} ${it.sample}`, it])).values(),
  ];
  const texts = all.filter(({ kind }) => kind === "text");
  if (texts.length <= MOST_SAMPLES) return all;
  const others = all.filter(({ kind }) => kind !== "text");
  return [...others, ...texts.slice(0, MOST_SAMPLES - 1), text(ANY_TEXT)];
}

const PRINTED: Partial<Record<Kind, string>> = {
  number: "1",
  boolean: "True",
  none: "",
  collection: "[1, 1]",
};

/** How it prints. */
export function sampleOf({ kind, sample }: Guess): string {
  return sample ?? PRINTED[kind] ?? ANY_TEXT;
}

/** Each of the first, followed by each of the second. */
export function joined(first: Guess[], second: Guess[]): Guess[] {
  const [heads, tails] = [first, second].map((guesses) =>
    guesses.length > 0 ? guesses.map(sampleOf) : [ANY_TEXT],
  );
  return distinct((heads ?? []).flatMap((head) => (tails ?? []).map((tail) => text(head + tail))));
}

/** Whether Ansible would take this text, once printed, for a list, a map or a boolean. */
export function looksLiteral({ sample }: Guess): boolean {
  if (sample === undefined) return false;
  return readLiteral(sample.replace(/\n$/, "").replaceAll(ANY_TEXT, "1")) !== undefined;
}
