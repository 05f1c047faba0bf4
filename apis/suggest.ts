import { distance } from "fastest-levenshtein";

const MAX_LISTED = 24;

/** The candidate that `word` is most likely a misspelling of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < bestDistance && edits < word.length) {
      best = candidate;
      bestDistance = edits;
    }
  }
  return best;
}

/** A remedy for an unknown word: the nearest candidate, or else the list of them. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const known = [...candidates];
  const guess = nearest(word, known);
  if (guess !== undefined) return `Did you mean "${guess}"?`;
  if (known.length === 0) return "There are none to choose from.";

  const more = known.length > MAX_LISTED ? ", ..." : ".";
  return `Use one of: ${known.slice(0, MAX_LISTED).join(", ")}${more}`;
}
