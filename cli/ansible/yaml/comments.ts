// Gives each comment of a file to the entry that it stands above or beside.
import { CST, Lexer } from "yaml";
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap } from "../../../apis/values/value.ts";
import { END, setRemark, type Container, type Remark, type Slot } from "../remarks.ts";

interface Entry {
  container: Container;
  slot: Slot;
}

export function attachComments(document: Sourced, text: string): void {
  const root = document.value;
  if (!Array.isArray(root) && !isMap(root)) return;
  const comments = commentsByLine(text);
  const entries = new Map<number, Entry[]>();
  noteEntries(document, entries, new Set());

  /** The comments since the last entry, and an empty text for each blank line. */
  let above: string[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    const [first, ...inner] = entries.get(index + 1) ?? [];
    const [last, comment] = [inner.at(-1), comments.get(index + 1)];
    if (first) {
      setRemark(first.container, first.slot, remarkOf(above, last ? undefined : comment));
      if (last) setRemark(last.container, last.slot, remarkOf([], comment));
      above = [];
    } else if (comment) {
      above.push(comment);
    } else if (line.trim() === "") {
      if (above.at(-1) !== "") above.push("");
    } else if (above.every((it) => it === "")) {
      above = [];
    }
  }
  if (above.some(Boolean)) setRemark(root, END, remarkOf(above, undefined));
}

function remarkOf(above: string[], beside: string | undefined): Remark | undefined {
  const isApart = above[0] === "";
  const before = above.slice(isApart ? 1 : 0).join("\n");
  if (!isApart && before === "" && beside === undefined) return undefined;
  return { isApart, before: before || undefined, beside };
}

/** The entries that start on each line, the outermost first. What an alias repeats is at its anchor. */
function noteEntries(parent: Sourced, entries: Map<number, Entry[]>, seen: Set<Container>): void {
  const container = parent.value;
  if ((!Array.isArray(container) && !isMap(container)) || seen.has(container)) return;
  seen.add(container);
  const parts = Array.isArray(container) ? parent.items().entries() : parent.entries();
  for (const [slot, part] of parts) {
    const line = (part.keyAt ?? part.at)?.line ?? 0;
    const onLine = entries.get(line) ?? [];
    entries.set(line, onLine);
    onLine.push({ container, slot });
    noteEntries(part, entries, seen);
  }
}

/** Each without its `#`. One that is empty is a space. */
function commentsByLine(text: string): Map<number, string> {
  const comments = new Map<number, string>();
  let [line, isScalar] = [1, false];
  for (const lexeme of new Lexer().lex(text)) {
    if (!isScalar && lexeme.startsWith("#")) comments.set(line, lexeme.slice(1).trimEnd() || " ");
    isScalar = !isScalar && lexeme === CST.SCALAR;
    line += lexeme.split("\n").length - 1;
  }
  return comments;
}
