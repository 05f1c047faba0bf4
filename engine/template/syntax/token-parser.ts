// nunjucks' parser, reading our tokens and reporting Problems.
import nunjucks from "nunjucks/src/parser.js";
import { LIMITS } from "../../../apis/limits.ts";
import type { Origin } from "../contract.ts";
import type { Lexer, Token } from "./lexer.ts";
import { locate, syntaxProblem } from "./place.ts";
import type { Body, Expr, Position, Statement } from "./tree.ts";

export class TokenParser extends nunjucks.Parser<Token, Expr, Statement, Body> {
  protected readonly lexer: Lexer;
  private readonly origin: Origin;
  private depth = 0;

  constructor(lexer: Lexer, origin: Origin) {
    super(lexer);
    this.lexer = lexer;
    this.origin = origin;
  }

  /** The next token inside a tag. There always is one, because the lexer has seen the tag end. */
  protected get next(): Token {
    const token = this.peekToken();
    if (!token) throw new Error("read past the end of a tag");
    return token;
  }

  protected isAt(type: string, value: string): boolean {
    return this.next.type === type && this.next.value === value;
  }

  protected get isAtTagEnd(): boolean {
    return this.next.type.endsWith("-end");
  }

  /** Whether the token after the next is this one. */
  protected isFollowedBy(type: string, value: string): boolean {
    this.peekToken();
    return this.lexer.upcoming?.type === type && this.lexer.upcoming.value === value;
  }

  protected skipOperator(operator: string): boolean {
    return this.skipValue("operator", operator);
  }

  /** nunjucks' own takes a wrong token before it complains, even the one that ends the tag. */
  protected override expect(type: string): Token {
    const token = this.next;
    return this.skip(type) ? token : this.expected(type === "symbol" ? "a name" : type);
  }

  protected expectOperator(operator: string): void {
    if (!this.skipOperator(operator)) this.expected(`"${operator}"`);
  }

  protected expectKeyword(keyword: string): void {
    if (!this.skipSymbol(keyword)) this.expected(`"${keyword}"`);
  }

  protected expectName(): string {
    const { value } = this.next;
    return this.skip("symbol") ? value : this.expected("a name");
  }

  /** Reads items up to and including `closing`. A comma may follow the last. */
  protected parseSeparated<T>(closing: string, parseItem: () => T): T[] {
    const items: T[] = [];
    while (!this.skipOperator(closing)) {
      items.push(parseItem());
      if (!this.skipOperator(",") && !this.isAt("operator", closing)) {
        this.expected(`"," or "${closing}"`);
      }
    }
    return items;
  }

  protected nested<T>(parse: () => T): T {
    if (++this.depth > LIMITS.nestingDepth) {
      this.refuse(`nested more than ${LIMITS.nestingDepth} deep`, "Split it up with {% set %}.");
    }
    const node = parse();
    this.depth--;
    return node;
  }

  override advanceAfterVariableEnd(): void {
    if (!this.skip("variable-end")) this.expected("the end of the expression");
  }

  /** Without a name, the tag's own name is still to be read. */
  protected override advanceAfterBlockEnd(name?: string): void {
    if (name === undefined) this.nextToken();
    // Jinja allows Python's colon.
    this.skipOperator(":");
    if (!this.skip("block-end")) this.expected("the end of the tag");
  }

  protected expected(wanted: string): never {
    const { type, value } = this.next;
    const found = value === "" && type !== "string" ? "nothing more" : `"${value}"`;
    const remedy =
      type === "operator" && value === "{"
        ? "Inside an expression, write a variable's name without {{ }}."
        : "Look just before it for a missing operator, comma, quote or bracket.";
    return this.refuse(`expected ${wanted}, found ${found}`, remedy);
  }

  protected refuse(message: string, remedy: string, position: Position = this.next): never {
    throw syntaxProblem(locate(this.origin, position), message, remedy);
  }

  /** nunjucks' messages start with the name of its method. */
  protected override fail(message: string): never {
    return this.expected(message.replace(/^(\w+: )?expected /, ""));
  }
}
