// Looks through every card. Unlike an index of words, that finds parts of words and addresses.
import { kindNamed } from "../../apis/kinds/index.ts";
import type { Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { Files } from "./cabinet.ts";
import { cut, EXCERPT_LENGTH, fold, type Card, type Field, type Lines } from "./cards.ts";
import type { Sight } from "./sight.ts";

const LIMITS = { usual: 50, most: 1000, words: 20, characters: 1000 };
const SHOWN_BEFORE_MATCH = 40;
const WEIGHTS: Record<Field, number> = {
  name: 100,
  tag: 60,
  label: 50,
  description: 40,
  endpoint: 30,
  annotation: 20,
};
/** There are many of these, and they are seldom what is looked for. */
const HISTORY_KINDS = ["Run", "Event"];

export interface Query {
  text: string;
  namespace: string;
  kinds: string[];
  limit: number;
}

export interface Hit extends Reference {
  description: string;
  field: Field;
  excerpt: string;
}

interface Match {
  card: Card;
  score: number;
  line: Lines["lines"][number];
}

export function search(
  { cards }: Files,
  maySee: Sight,
  query: Query,
): { items: Hit[]; total: number } {
  const words = wordsOf(query.text);
  const kinds = query.kinds.map((kind) => kindNamed(kind).name);
  const isWanted = ({ kind, namespace }: Reference): boolean =>
    (kinds.length === 0 || kinds.includes(kind)) &&
    (!query.namespace || query.namespace === namespace);

  const matches: Match[] = [];
  for (const card of cards.values()) {
    const { own, ofStatus, reference } = card;
    const isMatch = words.every((it) => own.folded.includes(it) || ofStatus.folded.includes(it));
    if (isMatch && isWanted(reference) && maySee(reference)) matches.push(ranked(card, words));
  }
  matches.sort((a, b) => b.score - a.score || (a.card.id < b.card.id ? -1 : 1));
  const shown = matches.slice(0, Math.min(query.limit || LIMITS.usual, LIMITS.most));
  return { items: shown.map((match) => hitOf(match, words)), total: matches.length };
}

function wordsOf(text: string): string[] {
  const words = [...new Set(fold(text).split(/\s+/))].filter(Boolean);
  if (words.length > 0 && words.length <= LIMITS.words && text.length <= LIMITS.characters)
    return words;
  const message =
    words.length === 0 ? "there is nothing to search for" : "that is too much to search for";
  throw new Problem({
    code: "InvalidValue",
    message,
    remedy: `Give from 1 to ${LIMITS.words} words.`,
  });
}

/** Each word counts for the best place that it is in, and more if it is all or the start of that. */
function ranked(card: Card, words: string[]): Match {
  const lines = [...card.own.lines, ...card.ofStatus.lines];
  const match: Match = { card, score: 0, line: ["name", "", ""] };
  let best = 0;
  for (const word of words) {
    let ofWord = 0;
    for (const line of lines) {
      const worth = worthOf(line, word);
      ofWord = Math.max(ofWord, worth);
      if (worth > best) match.line = line;
      best = Math.max(best, worth);
    }
    match.score += ofWord;
  }
  if (HISTORY_KINDS.includes(card.reference.kind)) match.score -= 1_000_000;
  return match;
}

function worthOf(line: Match["line"], word: string): number {
  const at = line[2].indexOf(word);
  return at < 0 ? 0 : WEIGHTS[line[0]] + (line[2] === word ? 8 : 0) + (at === 0 ? 1 : 0);
}

function hitOf({ card, line: [field, text, folded] }: Match, words: string[]): Hit {
  const at = Math.min(...words.map((word) => folded.indexOf(word)).filter((it) => it >= 0));
  const start = text.length <= EXCERPT_LENGTH ? 0 : Math.max(0, at - SHOWN_BEFORE_MATCH);
  return { ...card.reference, description: card.description, field, excerpt: cut(text, start) };
}
