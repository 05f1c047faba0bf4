// Jinja's statements. Text, `if`, `extends` and `import` are parsed by nunjucks' own methods.
import { didYouMean } from "../../../apis/suggest.ts";
import { ExpressionParser } from "./expression-parser.ts";
import type { Token } from "./lexer.ts";
import {
  type Application,
  type Body,
  type Expr,
  type MacroDefinition,
  type Position,
  positionOf,
  type Statement,
  type Target,
} from "./tree.ts";

type ParseTag = (parser: TemplateParser, at: Position) => Statement;

export class TemplateParser extends ExpressionParser {
  private static readonly TAGS = new Map<string, ParseTag>([
    ["if", (parser) => parser.parseIf()],
    ["for", (parser, at) => parser.parseLoop(at)],
    ["set", (parser, at) => parser.parseAssignment(at)],
    ["with", (parser, at) => parser.parseWith(at)],
    ["filter", (parser, at) => parser.parseFilterBlock(at)],
    ["macro", (parser, at) => parser.parseMacroBlock(at)],
    ["call", (parser, at) => parser.parseCallBlock(at)],
    ["block", (parser, at) => parser.parseNamedBlock(at)],
    ["extends", (parser) => parser.parseExtends()],
    ["include", (parser, at) => parser.parseInclusion(at)],
    ["import", (parser) => parser.parseImport()],
    ["from", (parser, at) => parser.parseFromImport(at)],
    ["print", (parser, at) => parser.parsePrint(at)],
    ["autoescape", (parser, at) => parser.parseAutoescape(at)],
  ]);

  static get tagNames(): string[] {
    return [...TemplateParser.TAGS.keys(), "raw"];
  }

  private readonly openTags: Token[] = [];

  protected override parseStatement(): Statement | null {
    const tag = this.next;
    if (tag.type !== "symbol") this.expected("the name of a tag");
    if (this.breakOnBlocks?.includes(tag.value)) return null;

    const parse = TemplateParser.TAGS.get(tag.value) ?? this.refuseTag(tag.value);
    this.openTags.push(tag);
    const statement = this.nested(() => parse(this, positionOf(tag)));
    this.openTags.pop();
    return statement;
  }

  private refuseTag(name: string): never {
    const open = this.openTags.at(-1);
    if (!/^(end|else$|elif$)/.test(name)) {
      const known = [...TemplateParser.tagNames, ...(this.breakOnBlocks ?? [])];
      return this.refuse(`unknown tag "${name}"`, didYouMean(name, known));
    }
    const remedy = open
      ? `Close the "${open.value}" of line ${open.lineno + 1} with {% end${open.value} %} first.`
      : "Remove it, or add the tag that it belongs to.";
    return this.refuse(`unexpected tag "${name}"`, remedy);
  }

  protected override parseUntilBlocks(...names: string[]): Body {
    // nunjucks also takes "elseif", which Jinja does not.
    const body = super.parseUntilBlocks(...names.filter((name) => name !== "elseif"));
    const open = this.openTags.at(-1);
    if (open && !this.peekToken()) {
      this.refuse(`"${open.value}" is never closed`, `Add {% end${open.value} %}.`, open);
    }
    return body;
  }

  /** Reads the end of the opening tag, the body, and the closing tag. */
  private parseBody(tag: string): Body {
    this.advanceAfterBlockEnd(tag);
    const body = this.parseUntilBlocks(`end${tag}`);
    this.advanceAfterBlockEnd();
    return body;
  }

  private parseTarget(): Target {
    const first = this.parseSingleTarget();
    if (!this.isAt("operator", ",")) return first;

    const items = [first];
    while (this.skipOperator(",") && !this.isAt("symbol", "in") && !this.isAt("operator", ")")) {
      items.push(this.parseSingleTarget());
    }
    return { kind: "tuple", items };
  }

  private parseSingleTarget(): Target {
    if (this.skipOperator("(")) {
      const inner = this.nested(() => this.parseTarget());
      this.expectOperator(")");
      return inner;
    }
    const name = this.expectNewName();
    if (!this.skipOperator(".")) return { kind: "name", name };
    return { kind: "attribute", name, attribute: this.expectName() };
  }

  private parseLoop(at: Position): Statement {
    this.nextToken();
    const target = this.parseTarget();
    this.expectKeyword("in");
    const items = this.parseTuple(() => this.parseOr());
    const cond = this.skipSymbol("if") ? this.parseInlineIf() : null;
    const isRecursive = this.skipSymbol("recursive");
    this.advanceAfterBlockEnd("for");

    const start = this.mentioned.length;
    const body = this.parseUntilBlocks("endfor", "else");
    const hasLoop = isRecursive || this.mentioned.includes("loop", start);
    const otherwise = this.skipSymbol("else") ? this.parseBody("for") : null;
    if (!otherwise) this.advanceAfterBlockEnd();
    return {
      typename: "For",
      target,
      items,
      cond,
      isRecursive,
      hasLoop,
      body,
      else_: otherwise,
      ...at,
    };
  }

  private parseAssignment(at: Position): Statement {
    this.nextToken();
    const target = this.parseTarget();
    if (!this.skipOperator("=")) {
      const filters = this.parseFilterChain();
      return { typename: "SetBlock", target, filters, body: this.parseBody("set"), ...at };
    }
    const value = this.parseExpression();
    this.advanceAfterBlockEnd("set");
    return { typename: "Set", target, value, ...at };
  }

  private parseFilterChain(): Application[] {
    const filters: Application[] = [];
    while (this.skipOperator("|")) filters.push(this.parseApplication());
    return filters;
  }

  private parseFilterBlock(at: Position): Statement {
    this.nextToken();
    const filters = [this.parseApplication(), ...this.parseFilterChain()];
    return { typename: "FilterBlock", filters, body: this.parseBody("filter"), ...at };
  }

  private parseWith(at: Position): Statement {
    this.nextToken();
    const bindings: [Target, Expr][] = [];
    while (!this.isAtTagEnd) {
      if (bindings.length > 0) this.expectOperator(",");
      const target = this.parseTarget();
      this.expectOperator("=");
      bindings.push([target, this.parseInlineIf()]);
    }
    return { typename: "With", bindings, body: this.parseBody("with"), ...at };
  }

  private parsePrint(at: Position): Statement {
    this.nextToken();
    const children: Statement[] = [];
    while (!this.isAtTagEnd) {
      if (children.length > 0) this.expectOperator(",");
      children.push({ typename: "Output", children: [this.parseInlineIf()], ...at });
    }
    this.advanceAfterBlockEnd("print");
    return { typename: "NodeList", children, ...at };
  }

  /** Ansible escapes no output whatever this says, so all that is left of it is a scope. */
  private parseAutoescape(at: Position): Statement {
    this.nextToken();
    // The setting is still worked out, for its errors, under a name that nothing can read.
    const setting: [Target, Expr] = [{ kind: "name", name: "" }, this.parseInlineIf()];
    return { typename: "With", bindings: [setting], body: this.parseBody("autoescape"), ...at };
  }

  private parseMacroBlock(at: Position): Statement {
    this.nextToken();
    const name = this.expectNewName();
    this.expectOperator("(");
    const parameters = this.parseParameters();
    return {
      typename: "Macro",
      macro: { name, parameters, ...this.parseMacroBody("macro") },
      ...at,
    };
  }

  private parseCallBlock(at: Position): Statement {
    this.nextToken();
    const parameters = this.skipOperator("(") ? this.parseParameters() : [];
    const call = this.parseInlineIf();
    if (call.typename !== "Call") return this.expected("a call of a macro");
    const caller = { name: "caller", parameters, ...this.parseMacroBody("call") };
    return { typename: "CallBlock", call, caller, ...at };
  }

  private parseParameters(): MacroDefinition["parameters"] {
    return this.parseSeparated(")", () => ({
      name: this.expectNewName(),
      fallback: this.skipOperator("=") ? this.parseInlineIf() : null,
    }));
  }

  private parseMacroBody(tag: string): Pick<MacroDefinition, "body" | "mentions"> {
    const start = this.mentioned.length;
    const body = this.parseBody(tag);
    return { body, mentions: new Set(this.mentioned.slice(start)) };
  }

  private parseNamedBlock(at: Position): Statement {
    this.nextToken();
    const name = this.expectName();
    const isScoped = this.skipSymbol("scoped");
    if (isScoped) this.mentioned.push("loop");
    const isRequired = this.skipSymbol("required");
    this.advanceAfterBlockEnd("block");

    const body = this.parseUntilBlocks("endblock");
    this.nextToken();
    this.skipSymbol(name);
    this.advanceAfterBlockEnd("endblock");
    return { typename: "Block", name, isScoped, isRequired, body, ...at };
  }

  private parseInclusion(at: Position): Statement {
    this.nextToken();
    const template = this.parseInlineIf();
    const ignoreMissing = this.skipSymbol("ignore");
    if (ignoreMissing) this.expectKeyword("missing");
    const withContext = this.parseWithContext() ?? true;
    this.advanceAfterBlockEnd("include");
    return { typename: "Include", template, ignoreMissing, withContext, ...at };
  }

  private parseFromImport(at: Position): Statement {
    this.nextToken();
    const template = this.parseInlineIf();
    this.expectKeyword("import");
    const names: [string, string][] = [];
    do {
      const name = this.expectNewName();
      names.push([name, this.skipSymbol("as") ? this.expectNewName() : name]);
    } while (this.skipOperator(",") && !this.isFollowedBy("symbol", "context"));
    const withContext = this.parseWithContext() ?? false;
    this.advanceAfterBlockEnd("from");
    return { typename: "FromImport", template, names, withContext, ...at };
  }
}
