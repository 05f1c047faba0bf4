// Translates one template or expression, so that whatever comes out of it compiles.
import { type Location, Problem } from "../../../apis/problem.ts";
import { compileTemplate, hasTemplateSyntax } from "../../../engine/template/index.ts";
import type { Body, Expr } from "../../../engine/template/syntax/tree.ts";
import type { Site } from "../importing.ts";
import { Gap } from "../report.ts";
import {
  keysRule,
  negationRule,
  resultsRule,
  skippedItemsRule,
  unknownRule,
} from "./applications.ts";
import { type Code, failingTemplate } from "./code.ts";
import { codeOf } from "./expressions.ts";
import { factsRule } from "./facts.ts";
import { hostvarsRule, otherHostRule } from "./hostvars.ts";
import { lookupsRule } from "./lookups.ts";
import { keywordsRule, namesRule } from "./names.ts";
import { controllerFilesRule, tasksFolderRule, withProjectPaths } from "./paths.ts";
import { Rewriter, type Rule, type Setting } from "./rewriter.ts";
import { literalText, lookupOf } from "./shapes.ts";
import { isExpression, type Node, Source } from "./source.ts";
import { noteUses } from "./uses.ts";

/** The first that has a word to say has its way. */
const RULES: Rule[] = [
  otherHostRule,
  hostvarsRule,
  factsRule,
  namesRule,
  lookupsRule,
  termsRule,
  keywordsRule,
  tasksFolderRule,
  controllerFilesRule,
  resultsRule,
  skippedItemsRule,
  negationRule,
  keysRule,
  unknownRule,
];

export function rewriterOf(source: Source, setting: Omit<Setting, "rules">): Rewriter {
  const rewriter = new Rewriter(source, { ...setting, rules: RULES });
  rewriter.knowledge.mention(source.text);
  noteUses(rewriter);
  return rewriter;
}

/** The quoted terms of a lookup are templates themselves. */
function termsRule(node: Expr, rewriter: Rewriter): Code | undefined {
  const term = literalText(node);
  if (term === undefined || !hasTemplateSyntax(term)) return undefined;
  let around: Node | undefined = rewriter.parentOf(node);
  while (around && isExpression(around) && !lookupOf(around)) around = rewriter.parentOf(around);
  if (!around || !isExpression(around)) return undefined;

  const source = Source.ofTemplate(term, { at: rewriter.placeOf(node), isFile: false });
  const inner = rewriterOf(source, { ...rewriter.setting, finish: undefined }).rewrite();
  return codeOf(withProjectPaths(inner), "unknown");
}

export interface Options extends Omit<Setting, "rules"> {
  at: Location | undefined;
  /** Has the last word on the whole text. */
  complete?: (translated: string, root: Body, rewriter: Rewriter) => string;
}

export function translateTemplate(text: string, { at, complete, ...setting }: Options): string {
  const origin = { at, isFile: setting.form === "file" };
  const translate = (): string => {
    // `do` is an extension that a project may have turned on.
    const source = Source.ofTemplate(
      text.replace(/(\{%[-+]?\s*)do\b/g, (tag, start: string) =>
        /\{%[-+]?\s*raw\b/.test(text) ? tag : `${start}set _ =`,
      ),
      origin,
    );
    const rewriter = rewriterOf(source, setting);
    const rewritten = rewriter.rewrite();
    const plain = rewritten === text || origin.isFile ? rewritten : withProjectPaths(rewritten);
    const translated = complete?.(plain, source.root, rewriter) ?? plain;
    compileTemplate(translated, origin);
    return translated;
  };
  return orGap(setting.site, at, translate, (reason) => {
    const original = origin.isFile ? `{# ${text.replaceAll("#}", "# }")} #}` : "";
    return failingTemplate(reason) + original;
  });
}

/** Reports a template that tend cannot read, and yields what stands in for it. */
export function orGap(
  site: Site,
  at: Location | undefined,
  translate: () => string,
  standIn: (reason: string) => string,
): string {
  try {
    return translate();
  } catch (error) {
    if (!(error instanceof Problem) && !(error instanceof Gap)) throw error;
    const reason = `a template cannot be converted: ${error.message}`;
    site.importing.report.note("gap", error.at ?? at, reason);
    return standIn(reason);
  }
}
