// Looks through every card. That needs no index to keep true, and finds parts of words and addresses.
import { kindNamed } from "../../apis/kinds/index.ts";
import { referenceTo, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { referenceOf, type ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import { cardOf, fold, linesOfStatus, type Field, type Lines } from "./cards.ts";
import type { Sight } from "./sight.ts";

const LIMITS = { usual: 50, most: 1000, words: 20, characters: 1000 };
const EXCERPT = { before: 40, length: 160 };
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
const NO_LINES: Lines = { lines: [], folded: "" };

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
  id: string;
  record: ObjectRecord;
  score: number;
  line: Lines["lines"][number];
}

export function search(
  tables: Tables,
  maySee: Sight,
  query: Query,
): { items: Hit[]; total: number } {
  const words = wordsOf(query.text);
  const kinds = query.kinds.map((kind) => kindNamed(kind).name);
  const groups = tables.objects.groupNames().filter((group) => {
    const { kind, namespace } = referenceOf(group);
    return (
      (kinds.length === 0 || kinds.includes(kind)) && ["", namespace].includes(query.namespace)
    );
  });

  const matches: Match[] = [];
  for (const { id, value: record } of groups.flatMap((it) => tables.objects.inGroup(it))) {
    const card = cardOf(record);
    const status = tables.statuses.get(id);
    const more = status ? linesOfStatus(status) : NO_LINES;
    const isMatch = words.every((word) => card.folded.includes(word) || more.folded.includes(word));
    if (isMatch && maySee(referenceTo(record)))
      matches.push({ id, record, ...rank(record, [card, more], words) });
  }
  matches.sort((a, b) => b.score - a.score || (a.id < b.id ? -1 : 1));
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
function rank(
  { kind }: ObjectRecord,
  sources: Lines[],
  words: string[],
): Pick<Match, "score" | "line"> {
  let score = HISTORY_KINDS.includes(kind) ? -1_000_000 : 0;
  let best: Pick<Match, "score" | "line"> = { score: 0, line: ["name", "", ""] };
  for (const word of words) {
    let ofWord = 0;
    for (const { lines } of sources) {
      for (const line of lines) {
        const [field, , folded] = line;
        const at = folded.indexOf(word);
        if (at < 0) continue;
        const worth = WEIGHTS[field] + (folded === word ? 8 : 0) + (at === 0 ? 1 : 0);
        ofWord = Math.max(ofWord, worth);
        if (worth > best.score) best = { score: worth, line };
      }
    }
    score += ofWord;
  }
  return { score, line: best.line };
}

function hitOf({ record, line: [field, text, folded] }: Match, words: string[]): Hit {
  const at = Math.min(...words.map((word) => folded.indexOf(word)).filter((it) => it >= 0));
  const start = text.length <= EXCERPT.length ? 0 : Math.max(0, at - EXCERPT.before);
  const description = cut(cardOf(record).description, 0);
  return { ...referenceTo(record), description, field, excerpt: cut(text, start) };
}

export function cut(text: string, start: number): string {
  const end = start + EXCERPT.length;
  // The cut may have gone through a pair of surrogates.
  const part = text.slice(start, end).replace(/^[\uDC00-\uDFFF]|[\uD800-\uDBFF]$/g, "");
  return `${start > 0 ? "..." : ""}${part}${end < text.length ? "..." : ""}`;
}
