// Applies rules to the expressions of one template, and copies all else as it stands.
import type { Location } from "../../../apis/problem.ts";
import { locate } from "../../../engine/template/syntax/place.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import type { Site } from "../importing.ts";
import type { Knowledge } from "../knowledge.ts";
import { type Binding, bindingOf, bound, type Code, failing } from "./code.ts";
import { type Edit, edited } from "./edits.ts";
import { nameAsRead } from "./reserved.ts";
import { appliedName } from "./shapes.ts";
import { childrenOf, isExpression, type Node, nodesIn } from "./source.ts";
import type { Source } from "./source.ts";

/** Yields what stands for the node in tend, or undefined if the node is none of its business. */
export type Rule = (node: Expr, rewriter: Rewriter) => Code | undefined;

export interface Setting {
  site: Site;
  form: "parameter" | "variable" | "file" | "condition";
  /** The host that the template speaks of, if that is not the node that renders it. */
  host?: string;
  rules: readonly Rule[];
  /** Has the last word on each node, after any rule. */
  finish?(node: Expr, code: Code, rewriter: Rewriter): Code;
}

export class Rewriter {
  readonly source: Source;
  readonly setting: Setting;
  private readonly parents = new Map<Node, Node>();
  private readonly local: ReadonlySet<string>;
  /** A rule may have effects, so it sees each node once. */
  private readonly done = new Map<Expr, Code>();
  /** These fit where they stand, as they did before. */
  private readonly copies = new Set<Code>();

  constructor(source: Source, setting: Setting) {
    this.source = source;
    this.setting = setting;
    this.local = new Set(source.bindings.map(({ value }) => value));
    for (const node of nodesIn(source.root)) {
      for (const child of childrenOf(node)) this.parents.set(child, node);
    }
  }

  get knowledge(): Knowledge {
    return this.setting.site.importing.knowledge;
  }

  parentOf(node: Node): Node | undefined {
    return this.parents.get(node);
  }

  /** Whether the template itself gives a value to this name. */
  binds(name: string): boolean {
    return this.local.has(name);
  }

  /** Whether the node is this name, and the template has not taken that for itself. */
  isName(node: Node | undefined, name: string): boolean {
    return node?.typename === "Symbol" && node.value === name && !this.binds(name);
  }

  /** Whether the template is ready for it to be undefined. */
  isGuarded(node: Expr): boolean {
    const parent = this.parentOf(node);
    if (parent && "target" in parent && parent.target === node && isExpression(parent)) {
      return this.isGuarded(parent);
    }
    const applied = appliedName(parent, "Filter") || appliedName(parent, "Test");
    const isInput = parent !== undefined && "input" in parent && parent.input === node;
    return isInput && ["default", "d", "defined", "undefined"].includes(applied);
  }

  placeOf(node: Expr): Location | undefined {
    return locate(this.source.origin, node);
  }

  differs(node: Expr, message: string): void {
    this.setting.site.importing.report.note("difference", this.placeOf(node), message);
  }

  gap(node: Expr, reason: string): Code {
    this.setting.site.importing.report.note("gap", this.placeOf(node), reason);
    return failing(reason);
  }

  /** The whole template. */
  rewrite(): string {
    const renamed = this.source.bindings.map((it) => ({ ...it, text: nameAsRead(it.value) }));
    return edited(this.source.text, [...renamed, ...this.editsOf(this.source.root)]);
  }

  code(node: Expr): Code {
    let code = this.done.get(node);
    if (code) return code;
    code = this.byRule(node);
    if (!code) this.copies.add((code = this.copy(node)));
    code = this.setting.finish?.(node, code, this) ?? code;
    this.done.set(node, code);
    return code;
  }

  /** Undefined if no rule is for this node. */
  byRule(node: Expr): Code | undefined {
    let code: Code | undefined;
    for (const rule of this.setting.rules) code ??= rule(node, this);
    return code;
  }

  /** The translation, with brackets if it needs them to bind like this. */
  text(node: Expr, binding: Binding = "loose"): string {
    return bound(this.code(node), binding);
  }

  /** The node as it was written, with its parts translated. `own` replace some of those. */
  copy(node: Expr, own: Edit[] = []): Code {
    // The test of `is not` has no text of its own.
    const isInfix = node.typename === "Not" && this.source.isInfix(node);
    const parts = childrenOf(isInfix ? node.target : node).filter(isExpression);
    const isLeft = (part: Expr): boolean => {
      const { from } = this.source.spanOf(part);
      return !own.some((edit) => edit.from <= from && from < edit.to);
    };
    const edits = parts.filter(isLeft).flatMap((part) => this.editsOf(part));
    const text = edited(this.source.text, [...own, ...edits], this.source.spanOf(node));
    return { text, binding: bindingOf(node) };
  }

  private editsOf(node: Node): Edit[] {
    if (!isExpression(node)) return childrenOf(node).flatMap((child) => this.editsOf(child));
    const [code, written] = [this.code(node), this.source.textOf(node)];
    const isFree = this.copies.has(code) || this.source.isBracketed(node);
    const text = isFree ? code.text : bound(code, this.bindingWanted(node));
    // Each line of a file stays where it is.
    const lostLines = this.source.origin.isFile ? linesIn(written) - linesIn(text) : 0;
    return [{ ...this.source.spanOf(node), text: text + "\n".repeat(Math.max(0, lostLines)) }];
  }

  private bindingWanted(node: Expr): Binding {
    const parent = this.parentOf(node);
    if (!parent) return "loose";
    switch (parent.typename) {
      case "Attribute":
      case "Subscript":
      case "Slice":
      case "Neg":
      case "Pos":
        return parent.target === node ? "tight" : "loose";
      case "Call":
        return parent.callee === node ? "tight" : "loose";
      case "Test":
        return parent.input === node ? "filtered" : "tight";
      case "Filter":
        return parent.input === node ? "filtered" : "loose";
      case "List":
      case "Tuple":
      case "Dict":
      case "Output":
      case "Set":
      case "If":
        return "loose";
      case "And":
      case "Or":
      case "Not":
      case "InlineIf":
        return "tested";
      default:
        return "filtered";
    }
  }
}

function linesIn(text: string): number {
  return text.split("\n").length;
}
