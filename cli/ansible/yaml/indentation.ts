// Ansible's reader takes the further lines of a bracket or a quote wherever they start. Ours wants
// them indented, which does not alter what they mean.
import { CST, Lexer } from "yaml";

const MOST_MENDED = 200;
const MARKERS: string[] = [CST.SCALAR, CST.DOCUMENT, CST.FLOW_END];
const QUOTED = String.raw`"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*'`;
const IS_CLOSED = new RegExp(`^(?:${QUOTED})$`);
/** A quote counts only where a value may start. */
const PART = new RegExp(String.raw`(?<=^|[[{,:]\s*)(?:${QUOTED})|(?<=\s)#.*|[[\]{}]`, "g");

export function withIndentedBrackets(saved: string): string {
  let text = saved;
  for (let count = 0; count < MOST_MENDED; count++) {
    const start = firstUnclosed(text);
    const length = start === undefined ? undefined : lengthOfFirst(text.slice(start));
    if (start === undefined || length === undefined) break;
    const column = start - text.lastIndexOf("\n", start);
    const part = text.slice(start, start + length);
    const indented = part.replace(/\n[ \t]*(?=\S)/g, `\n${" ".repeat(column + 2)}`);
    if (indented === part) break;
    text = text.slice(0, start) + indented + text.slice(start + length);
  }
  return text;
}

/** Where the outermost bracket or quote starts that the library gives up on. */
function firstUnclosed(text: string): number | undefined {
  const open: number[] = [];
  let [offset, isScalar] = [0, false];
  for (const lexeme of new Lexer().lex(text)) {
    if (!isScalar) {
      if (lexeme === CST.FLOW_END) return open[0];
      if (lexeme === "[" || lexeme === "{") open.push(offset);
      else if (lexeme === "]" || lexeme === "}") open.pop();
      else if (/^["']/.test(lexeme) && !IS_CLOSED.test(lexeme)) return open[0] ?? offset;
    }
    if (isScalar || !MARKERS.includes(lexeme)) offset += lexeme.length;
    isScalar = !isScalar && lexeme === CST.SCALAR;
  }
  return undefined;
}

function lengthOfFirst(text: string): number | undefined {
  let depth = 0;
  for (const { 0: part, index } of text.matchAll(PART)) {
    if (part === "[" || part === "{") depth += 1;
    if (part === "]" || part === "}") depth -= 1;
    if (depth === 0) return index === 0 || part.length === 1 ? index + part.length : undefined;
  }
  return undefined;
}
