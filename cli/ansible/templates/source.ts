// A template as the engine parses it, together with where each expression stands in its text.
import { Problem } from "../../../apis/problem.ts";
import type { Origin } from "../../../engine/template/contract.ts";
import { DEFAULT_DIALECT, HEADER, readHeader } from "../../../engine/template/syntax/dialect.ts";
import { Lexer, type Token } from "../../../engine/template/syntax/lexer.ts";
import { TemplateParser } from "../../../engine/template/syntax/template-parser.ts";
import type { Body, Expr, Statement } from "../../../engine/template/syntax/tree.ts";
import { partsOf } from "../../../engine/template/syntax/walk.ts";

export type Node = Statement | Expr;

export interface Span {
  from: number;
  to: number;
}

const STATEMENTS = [
  ...["NodeList", "Output", "If", "For", "Set", "SetBlock", "FilterBlock", "With", "Macro"],
  ...["CallBlock", "Block", "Extends", "Include", "Import", "FromImport"],
];

export function isExpression(node: Node): node is Expr {
  return !STATEMENTS.includes(node.typename);
}

export function childrenOf(node: Node): Node[] {
  return partsOf(node).map(([part]) => part);
}

/** The node itself, and all inside it. */
export function nodesIn(node: Node): Node[] {
  return [node, ...childrenOf(node).flatMap(nodesIn)];
}

class NotingLexer extends Lexer {
  readonly read: Token[] = [];

  override nextToken(): Token | null {
    const token = super.nextToken();
    if (token) this.read.push(token);
    return token;
  }
}

class NotingParser extends TemplateParser {
  /** Of atoms, with any brackets around them. */
  readonly primaries = new Map<Expr, Span>();
  readonly atoms = new Map<Expr, Span>();
  readonly ends = new Map<Expr, number>();
  readonly bindings: Token[] = [];
  private readonly starts: Token[] = [];
  declare protected readonly lexer: NotingLexer;

  private get endOfRead(): number {
    this.peekToken();
    return this.lexer.read.at(-2)?.to ?? 0;
  }

  protected override parsePrimary(): Expr {
    this.starts.push(this.next);
    return super.parsePrimary();
  }

  protected override parsePostfix(atom: Expr): Expr {
    const first = this.starts.pop() ?? this.next;
    const span = { from: first.from, to: this.endOfRead };
    const isBracketed = first.type === "operator" && first.value === "(";
    if (!isBracketed || (atom.typename === "Tuple" && !this.atoms.has(atom))) {
      this.atoms.set(atom, span);
    }
    this.primaries.set(atom, span);
    return super.parsePostfix(atom);
  }

  protected override onOperand(node: Expr): void {
    // The number of `a.0` is read as no primary.
    if (node.typename === "Subscript" && !this.ends.has(node) && this.isBareIndex(node.key)) {
      this.peekToken();
      const { from, to } = this.lexer.read.at(-2) ?? this.next;
      this.atoms.set(node.key, { from, to });
    }
    if (!this.ends.has(node) && !this.primaries.has(node)) this.ends.set(node, this.endOfRead);
  }

  private isBareIndex(key: Expr): boolean {
    return key.typename === "Literal" && !this.atoms.has(key);
  }

  protected override expectNewName(): string {
    this.bindings.push(this.next);
    return super.expectNewName();
  }
}

/** Making one throws the engine's Problem for text that does not parse. */
export class Source<Root extends Body | Expr = Body | Expr> {
  readonly text: string;
  readonly root: Root;
  readonly origin: Origin;
  private readonly parser: NotingParser;
  private readonly tokens: Token[];

  private constructor(
    text: string,
    origin: Origin,
    lexer: NotingLexer,
    read: (parser: NotingParser) => Root,
  ) {
    this.text = text;
    this.origin = origin;
    this.tokens = lexer.read;
    this.parser = new NotingParser(lexer, origin);
    this.root = read(this.parser);
  }

  static ofTemplate(text: string, origin: Origin = { at: undefined, isFile: false }): Source<Body> {
    const header = text.startsWith(HEADER) ? text.split("\n", 1).join("") : undefined;
    const dialect = header === undefined ? DEFAULT_DIALECT : readHeader(header, origin.at);
    const lexer = new NotingLexer(text, origin, dialect);
    lexer.scanTemplate(header === undefined ? 0 : header.length + 1);
    return new Source(text, origin, lexer, (parser) => parser.parse());
  }

  static ofExpression(
    text: string,
    origin: Origin = { at: undefined, isFile: false },
  ): Source<Expr> {
    const lexer = new NotingLexer(text, origin, DEFAULT_DIALECT).scanExpression();
    return new Source(text, origin, lexer, (parser) => {
      const root = parser.parseExpression();
      parser.advanceAfterVariableEnd();
      return root;
    });
  }

  /** The names that `for`, `set`, `with`, `macro` and `from` give values to. */
  get bindings(): readonly Token[] {
    return this.parser.bindings;
  }

  textOf(node: Expr): string {
    const { from, to } = this.spanOf(node);
    return this.text.slice(from, to);
  }

  /** Without the brackets around it. */
  spanOf(node: Expr): Span {
    const atom = this.parser.atoms.get(node);
    if (atom) return atom;
    if (node.typename === "Not" && node.target.typename === "Test" && this.isInfix(node)) {
      return { from: this.outerSpanOf(node.target.input).from, to: this.endOf(node) };
    }
    const parts = childrenOf(node)
      .filter(isExpression)
      .map((part) => this.outerSpanOf(part));
    const from = Math.min(...parts.map((part) => part.from));
    const isPrefixed = ["Not", "Neg", "Pos"].includes(node.typename);
    const to = Math.max(this.endOf(node), ...parts.map((part) => part.to));
    return { from: isPrefixed ? this.tokenBefore(from).from : from, to };
  }

  outerSpanOf(node: Expr): Span {
    return this.parser.primaries.get(node) ?? this.spanOf(node);
  }

  /** Whether a `Not` is that of `is not`. */
  isInfix(node: Expr): boolean {
    return this.parser.ends.has(node);
  }

  isBracketed(node: Expr): boolean {
    return this.outerSpanOf(node).from < this.spanOf(node).from;
  }

  /** The last word that ends at or before this offset. */
  tokenBefore(offset: number): Span {
    return this.tokens.findLast(({ from, to }) => from < to && to <= offset) ?? { from: 0, to: 0 };
  }

  private endOf(node: Expr): number {
    return this.parser.ends.get(node) ?? 0;
  }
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

/** Undefined for text that does not parse. */
export function parsed<Result>(parse: () => Result): Result | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}
