// The engine's lexer and parser, noting where in the text the nodes that they make begin and end.
import { Lexer, type Token } from "../../../engine/template/syntax/lexer.ts";
import { TemplateParser } from "../../../engine/template/syntax/template-parser.ts";
import type { Expr, Statement } from "../../../engine/template/syntax/tree.ts";
import type { Span } from "./edits.ts";

export class NotingLexer extends Lexer {
  readonly read: Token[] = [];

  override nextToken(): Token | null {
    const token = super.nextToken();
    if (token) this.read.push(token);
    return token;
  }
}

export class NotingParser extends TemplateParser {
  readonly atoms = new Map<Expr, Span>();
  /** Of atoms and of whatever is in brackets, with those. */
  readonly primaries = new Map<Expr, Span>();
  /** Of accesses, calls, filters and tests. */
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

  /** nunjucks reads the name after `as` as an expression. */
  protected override parseImport(): Statement {
    const start = this.lexer.read.length;
    const statement = super.parseImport();
    const tokens = this.lexer.read.slice(start);
    const name = tokens[tokens.findLastIndex(({ value }) => value === "as") + 1];
    if (name) this.bindings.push(name);
    return statement;
  }

  protected override expectNewName(): string {
    this.bindings.push(this.next);
    return super.expectNewName();
  }
}
