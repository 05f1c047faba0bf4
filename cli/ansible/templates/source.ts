// A template as the engine parses it, together with where each expression stands in its text.
import { Problem } from "../../../apis/problem.ts";
import type { Origin } from "../../../engine/template/contract.ts";
import { DEFAULT_DIALECT, HEADER, readHeader } from "../../../engine/template/syntax/dialect.ts";
import type { Token } from "../../../engine/template/syntax/lexer.ts";
import type { Body, Expr, Statement } from "../../../engine/template/syntax/tree.ts";
import { partsOf } from "../../../engine/template/syntax/walk.ts";
import type { Span } from "./edits.ts";
import { NotingLexer, NotingParser } from "./noting-parser.ts";

export type Node = Statement | Expr;

const STATEMENTS = [
  ...["NodeList", "Output", "If", "For", "Set", "SetBlock", "FilterBlock", "With", "Macro"],
  ...["CallBlock", "Block", "Extends", "Include", "Import", "FromImport"],
];

/** The parser bounds brackets, but each link of a chain such as `a.b.c` is a level too. */
const MOST_LEVELS = 300;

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

function refuseTooDeep(root: Node, { at }: Origin): void {
  let level = [root];
  for (let depth = 0; depth < MOST_LEVELS && level.length > 0; depth++) {
    level = level.flatMap(childrenOf);
  }
  if (level.length === 0) return;
  const message = `the template is nested more than ${MOST_LEVELS} deep`;
  throw new Problem({ code: "LimitExceeded", at, message, remedy: "Split it up with {% set %}." });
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
    refuseTooDeep(this.root, origin);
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

/** Undefined for text that does not parse. */
export function parsed<Result>(parse: () => Result): Result | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}
