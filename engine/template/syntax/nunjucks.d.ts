// The part of nunjucks' parser that we inherit or override. It ships no types of its own.
declare module "nunjucks/src/parser.js" {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- it is exported by way of `parser`
  class Parser<Token, Expr, Statement, Body> {
    constructor(tokens: { nextToken(): Token | null });
    protected breakOnBlocks: string[] | null;

    protected nextToken(): Token | null;
    protected peekToken(): Token | null;
    protected skip(type: string): boolean;
    protected expect(type: string): Token;
    protected skipValue(type: string, value: string): boolean;
    protected skipSymbol(name: string): boolean;
    protected fail(message: string, lineno?: number, colno?: number): never;
    protected advanceAfterBlockEnd(name?: string): void;
    protected advanceAfterVariableEnd(): void;

    protected parseExpression(): Expr;
    protected parseInlineIf(): Expr;
    protected parseOr(): Expr;
    protected parseIn(): Expr;
    protected parsePow(): Expr;
    protected parseUnary(withoutFilters?: boolean): Expr;
    protected parsePrimary(): Expr;
    protected parsePostfix(target: Expr): Expr;
    protected parseFilter(input: Expr): Expr;
    protected parseFilterName(): { value: string; lineno: number; colno: number };

    parse(): Body;
    protected parseStatement(): Statement | null;
    protected parseUntilBlocks(...names: string[]): Body;
    protected parseIf(): Statement;
    protected parseExtends(): Statement;
    protected parseImport(): Statement;
    protected parseWithContext(): boolean | null;
  }

  const parser: { Parser: typeof Parser };
  export default parser;
}
