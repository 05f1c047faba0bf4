import { MiB } from "../../apis/limits.ts";
import { hasTemplateSyntax, type Value } from "../../apis/values/value.ts";
import { type Composable, runProgram } from "./compile/composition.ts";
import { compileExpr } from "./compile/expressions.ts";
import { compileProgram } from "./compile/statements.ts";
import { Survey, withAllFaults } from "./compile/survey.ts";
import type { Context, Expression, NamedFile, Omit, Origin, Piece, Template } from "./contract.ts";
import { OMIT } from "./contract.ts";
import { checkTextSize, descend } from "./runtime/budget.ts";
import { observed } from "./runtime/derivation.ts";
import { isolated } from "./runtime/isolation.ts";
import { KeepingOutput } from "./runtime/kept.ts";
import { Output } from "./runtime/output.ts";
import { placed } from "./runtime/problems.ts";
import { type Program, Scope } from "./runtime/scope.ts";
import { settle } from "./runtime/settle.ts";
import { DEFAULT_DIALECT, type Dialect, HEADER, readHeader } from "./syntax/dialect.ts";
import { ExpressionParser } from "./syntax/expression-parser.ts";
import { parseInterpolation } from "./syntax/interpolation.ts";
import { Lexer } from "./syntax/lexer.ts";
import { TemplateParser } from "./syntax/template-parser.ts";
import type { Body, Expr } from "./syntax/tree.ts";

export function compileTemplate(text: string, origin: Origin): Template {
  if (!origin.isFile && !hasTemplateSyntax(text)) return new PlainText(text);
  return placing(origin, () => new CompiledTemplate(text, origin));
}

export function compileExpression(text: string, origin: Origin): Expression {
  return placing(origin, () => {
    const lexer = new Lexer(text, origin, DEFAULT_DIALECT).scanExpression();
    const parser = new ExpressionParser(lexer, origin);
    const node = parser.parseExpression();
    parser.advanceAfterVariableEnd();
    const evaluate = withAllFaults(node, origin, () => evaluatorOf(node, origin));
    return { evaluate, namedFiles: filesNamedIn(text, node, origin) };
  });
}

/** Most templates have none of these words, and are spared the search. */
const MAY_NAME_FILES = /\b(?:include|import|extends|lookup|query|q)\b/;

function filesNamedIn(text: string, root: Body | Expr, origin: Origin): readonly NamedFile[] {
  return MAY_NAME_FILES.test(text) ? new Survey(root, origin).files : [];
}

function placing<T>(origin: Origin, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw placed(error, origin.at);
  }
}

/** Runs `work` within the budgets, and without letting it change the context. */
function guarded<T>(context: Context, origin: Origin, work: (context: Context) => T): T {
  return observed(context.onDerived, () =>
    placing(origin, () => isolated(context, (view) => descend(() => work(view)))),
  );
}

function evaluatorOf(node: Expr, origin: Origin): Expression["evaluate"] {
  const evaluate = compileExpr(node, origin);
  return (context) =>
    guarded(context, origin, (view) => settle(evaluate(new Scope({ context: view, depth: 0 }))));
}

class PlainText implements Composable {
  readonly namedFiles = [];
  private readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  programIn(): Program {
    return { body: (_, output) => output.write(this.text, "code"), blocks: new Map() };
  }

  render(): string {
    return this.text;
  }

  evaluate(): Value {
    return this.text;
  }

  renderPieces(): Piece[] {
    return this.text === "" ? [] : [{ kind: "code", text: this.text }];
  }
}

class CompiledTemplate implements Composable {
  readonly namedFiles: readonly NamedFile[];
  private readonly program: Program;
  private readonly source: string;
  private readonly origin: Origin;
  private readonly dialect: Dialect;
  private readonly finalNewlines: number;
  private readonly evaluateSole: Expression["evaluate"] | undefined;
  private asPart: WeakMap<Dialect, Program> | undefined;

  constructor(text: string, origin: Origin) {
    const source = text.replace(/\r\n?/g, "\n");
    const header = source.startsWith(HEADER) ? source.split("\n", 1).join("") : undefined;
    this.source = source;
    this.origin = origin;
    this.dialect = header === undefined ? DEFAULT_DIALECT : readHeader(header, origin.at);
    this.finalNewlines = countAtEnd(source, "\n", Infinity);

    const root = this.parse(this.dialect, header === undefined ? 0 : header.length + 1);
    this.program = withAllFaults(root, origin, () => compileProgram(root, origin));
    this.namedFiles = filesNamedIn(source, root, origin);
    const sole = this.finalNewlines === 0 ? soleExpressionOf(root) : undefined;
    this.evaluateSole = sole && evaluatorOf(sole, origin);
  }

  private parse(dialect: Dialect, start: number): Body {
    const { source, origin } = this;
    // Ansible reads a parameter with a backslash twice, and each reading drops a last newline.
    const readings = !origin.isFile && source.includes("\\") && source.includes("{{") ? 2 : 1;
    const dropped = dialect.keep_trailing_newline ? 0 : Math.min(readings, this.finalNewlines);
    const text = source.slice(0, source.length - dropped);
    const isUsual = !origin.isFile && dialect === DEFAULT_DIALECT && start === 0;
    return (
      (isUsual ? parseInterpolation(text) : undefined) ??
      new TemplateParser(new Lexer(text, origin, dialect).scanTemplate(start), origin).parse()
    );
  }

  programIn(dialect: Dialect): Program {
    if (dialect === DEFAULT_DIALECT && this.dialect === DEFAULT_DIALECT) return this.program;
    this.asPart ??= new WeakMap();
    const program = this.asPart.get(dialect) ?? compileProgram(this.parse(dialect, 0), this.origin);
    this.asPart.set(dialect, program);
    return program;
  }

  render(context: Context): string {
    return guarded(context, this.origin, (view) => this.run(view, new Output()));
  }

  evaluate(context: Context, options?: { wantsText: boolean }): Value | Omit {
    if (this.evaluateSole) return this.evaluateSole(context);
    const value = guarded(context, this.origin, (view) => {
      const output = new KeepingOutput();
      runProgram(this.program, { context: view, dialect: this.dialect, depth: 0 }, output);
      const { kept, isAlone } = output;
      if (kept === undefined) return this.finish(output);
      const isWanted = kept === OMIT ? this.finalNewlines === 0 : !options?.wantsText;
      return isAlone && isWanted ? kept : undefined;
    });
    // What was held back turned out to be a part of the text.
    return value ?? this.render(context);
  }

  renderPieces(context: Context): Piece[] {
    return guarded(context, this.origin, (view) => {
      const pieces: Piece[] = [];
      this.run(view, new Output(pieces));
      return pieces;
    });
  }

  private run(context: Context, output: Output): string {
    runProgram(this.program, { context, dialect: this.dialect, depth: 0 }, output);
    return this.finish(output);
  }

  private finish(output: Output): string {
    const newline = this.dialect.newline_sequence;
    // Jinja drops the last newline. Ansible then adds what it takes to end as the source did.
    const missing = this.finalNewlines - countAtEnd(output.text, newline, this.finalNewlines);
    if (missing > 0) output.write(newline.repeat(missing), "code");
    // Counting bytes costs a pass over the text, and short text cannot be over the limit.
    if (output.text.length > MiB) checkTextSize(Buffer.byteLength(output.text));
    return output.text;
  }
}

function soleExpressionOf({ children: [only, second] }: Body): Expr | undefined {
  if (second || only?.typename !== "Output") return undefined;
  const [child] = only.children;
  return child.typename === "TemplateData" ? undefined : child;
}

function countAtEnd(text: string, ending: string, limit: number): number {
  let count = 0;
  while (count < limit && text.endsWith(ending, text.length - count * ending.length)) count++;
  return count;
}
