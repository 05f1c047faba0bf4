// Replaces parts of a text.

export interface Span {
  from: number;
  to: number;
}

export interface Edit extends Span {
  text: string;
}

/** The edits must not overlap. */
export function edited(
  text: string,
  edits: Edit[],
  { from, to }: Span = { from: 0, to: text.length },
): string {
  let [result, position] = ["", from];
  for (const edit of edits.toSorted((a, b) => a.from - b.from)) {
    result += text.slice(position, edit.from) + edit.text;
    position = edit.to;
  }
  return result + text.slice(position, to);
}
