// Translates parameters and variables of any shape.
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, quoted, textOf, type Value, type ValueMap } from "../../../apis/values/value.ts";
import { hasTemplateSyntax } from "../../../engine/template/index.ts";
import type { Site } from "../importing.ts";
import { remarkAt, setRemark, withRemarksOf } from "../remarks.ts";
import { isVariableName, variableName } from "./reserved.ts";
import { type Fate, retypedExpression, retypedText } from "./retyping.ts";
import { soleExpressionOf } from "./shapes.ts";
import { translateTemplate } from "./translation.ts";

export function isTemplate(value: Value | undefined): value is string & { isTemplate?: true } {
  return typeof value === "string" && hasTemplateSyntax(value);
}

interface Purpose {
  /** The name of the variable that it is the value of. */
  variable?: string;
  /** The host whose value it is, if that is not the node that reads it. */
  host?: string;
  /** Whether its reader wants text, whatever that looks like. */
  isText?: boolean;
  /** Whether `set_fact` gives it. */
  isFact?: boolean;
}

/** A parameter of any shape, with its comments. */
export function translateValue(written: Sourced, site: Site, purpose: Purpose = {}): Value {
  const { knowledge } = site.importing;
  const { variable, host, isText } = purpose;
  const form = variable === undefined ? "parameter" : "variable";
  // A variable is worked out wherever it is read, so no step can come before it.
  const own = variable === undefined || purpose.isFact ? site : { ...site, before: undefined };

  function visit(part: Sourced, fate: Fate | undefined, key?: string): Value {
    const { value, at = site.at } = part;
    // Whoever reads a list or a map whole sees the type of each of its parts.
    const inner = (name = ""): Fate => ({ uses: ["type", ...knowledge.usesOf(name)] });
    if (Array.isArray(value)) {
      return withRemarksOf(
        value,
        part.items().map((item) => visit(item, inner(), key)),
      );
    }
    if (isMap(value)) {
      const isSearch = value.has("files") && value.has("paths");
      const entries = part
        .entries()
        .map(([name, it]) => [name, visit(it, inner(name), isSearch ? name : undefined)] as const);
      return withRemarksOf(value, new Map(entries));
    }
    if (typeof value !== "string") return value;
    const text = key === "paths" ? value.replace(/^tasks(?=\/|$)/, "steps") : value;
    if (!hasTemplateSyntax(text)) return text;
    return translateTemplate(text, {
      ...{ site: own, at, form, host },
      finish(node, code, rewriter) {
        const { root } = rewriter.source;
        const isSole = root.typename === "NodeList" && soleExpressionOf(root) === node;
        return fate && isSole ? retypedExpression(node, code, rewriter, fate) : code;
      },
      complete:
        fate && ((translated, root, rewriter) => retypedText(translated, root, rewriter, fate)),
    });
  }

  if (variable === undefined)
    return visit(written, isText ? undefined : { uses: [], keepsMaps: true });
  const uses = knowledge.usesOf(variable);
  if (typeof written.value === "bigint" && isOnlyMode(variable, site)) return octal(written.value);
  const takesWords = purpose.isFact && !textOf(written.value)?.endsWith("\n");
  return visit(written, { uses, takesWords });
}

export function isOnlyMode(variable: string, { importing }: Site): boolean {
  const uses = importing.knowledge.usesOf(variable);
  return uses.length === 1 && uses[0] === "mode";
}

export function octal(mode: bigint): string {
  return mode.toString(8).padStart(4, "0");
}

/** A map of variables, with its comments and under tend's names. It defines them in Knowledge. */
export function translateVariables(
  written: Sourced,
  site: Site,
  { isFact }: Pick<Purpose, "isFact"> = {},
): ValueMap {
  const variables: ValueMap = new Map();
  if (!isMap(written.value)) return variables;
  for (const [name, given] of written.entries()) {
    // A `set` step may work its names out, and is checked as a step.
    if (!isFact && !isVariableName(name)) {
      const message = `${quoted(name)} was left out, as a variable's name has only letters, digits and underscores`;
      site.importing.report.note("difference", given.keyAt ?? site.at, message);
      continue;
    }
    const part = site.importing.vault.hideIfPassword(name, given);
    const renamed = variableName(name);
    site.importing.knowledge.define(name, part.value);
    variables.set(renamed, translateValue(part, site, { variable: name, isFact }));
    setRemark(variables, renamed, remarkAt(written.value, name));
    if (renamed === name) continue;
    const message = `the variable "${name}" is now "${renamed}", since tend keeps that name for itself`;
    site.importing.report.note("difference", part.keyAt ?? site.at, message);
  }
  return withRemarksOf(written.value, variables);
}
