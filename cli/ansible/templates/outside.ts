// The lookups that start a process or use the network, which no template of tend's may. Each
// becomes a computed variable, or a step before the one that needs it.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import { asData, type Value } from "../../../apis/values/value.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { partsOf } from "../../../engine/template/syntax/walk.ts";
import { additionsOf } from "./additions.ts";
import { type Code, filtered, tight } from "./code.ts";
import type { Rewriter } from "./rewriter.ts";
import { keywordOf, literalText, type Lookup } from "./shapes.ts";
import { type Node, nodesIn } from "./source.ts";

const OPTIONS = ["wantlist", "split_lines", "validate_certs"];

/** The variables that a term is built from, also inside its quotes. */
export function namesIn(term: Expr): string[] {
  return nodesIn(term).flatMap((node) => {
    if (node.typename === "Symbol") return [node.value];
    const embedded =
      node.typename === "Literal" ? literalText(node)?.match(/\{\{.*?\}\}/gs) : undefined;
    return embedded?.join(" ").match(/[A-Za-z_]\w*/g) ?? [];
  });
}

function isAlwaysReached(node: Node, rewriter: Rewriter): boolean {
  const parent = rewriter.parentOf(node);
  if (!parent) return true;
  return (
    partsOf(parent).some(([part, isSure]) => part === node && isSure) &&
    isAlwaysReached(parent, rewriter)
  );
}

function moduleOf(
  { plugin, args }: Lookup,
  term: Expr,
  rewriter: Rewriter,
): Record<string, object> {
  const literal = namesIn(term).length === 0 ? literalText(term) : undefined;
  const valueOf = (suffix: string): Value =>
    literal === undefined
      ? `{{ ${rewriter.text(term, suffix ? "filtered" : "loose")}${suffix} }}`
      : asData(literal);
  if (plugin !== "url") return { shell: { run: valueOf(" | raw"), readOnly: true } };
  const validates = keywordOf(args, "validate_certs");
  return {
    http: { url: valueOf(""), validateCerts: validates && `{{ ${rewriter.text(validates)} }}` },
  };
}

export function fetched(lookup: Lookup, node: Expr, rewriter: Rewriter): Code | undefined {
  const {
    plugin,
    terms: [term, other],
    args,
    wantsList,
  } = lookup;
  const {
    knowledge,
    setting: { site, form },
  } = rewriter;
  if (!term || other || args.keywords.some(([name]) => !OPTIONS.includes(name))) return undefined;
  const names = namesIn(term);
  if (names.some((name) => rewriter.binds(name) || knowledge.loopsOf(name).length > 0))
    return undefined;

  const additions = additionsOf(site);
  const module = moduleOf(lookup, term, rewriter);
  const written = rewriter.source.textOf(term);
  const name = additions.nameFor(
    `${plugin} ${written}`,
    `${plugin} ${written.replace(/https?:/, "")}`,
  );
  const field = plugin === "url" ? "body" : "stdout";
  const now = `the lookup "${plugin}" now runs on a node, not on the controller`;
  let output = name;
  if (site.before && names.length > 0 && form !== "condition" && isAlwaysReached(node, rewriter)) {
    if (!site.before.some((step) => step.get("register") === name)) {
      site.before.push(mapFromPlain({ ...module, register: name }));
    }
    rewriter.differs(node, `${now}, as a step of its own`);
    output = `${name}.${field}`;
  } else if (names.some((it) => knowledge.isAssigned(it))) return undefined;
  else {
    // One that is the same for all nodes is made once a run, and so never starts another.
    const once = names.length === 0 ? "run" : undefined;
    additions.computed.set(name, mapFromPlain({ ...module, value: `{{ result.${field} }}`, once }));
    const sight = once ? "once a run" : "which sees no variables of plays, roles or tasks";
    rewriter.differs(
      node,
      `${now}, as the computed variable "${name}" in variables.yaml, ${sight}`,
    );
  }
  if (plugin !== "url" && names.length > 0) {
    site.importing.report.note(
      "unquoted",
      rewriter.placeOf(node),
      `${written} reaches a shell as code`,
    );
  }

  const splits = keywordOf(args, "split_lines");
  const isSplit = plugin !== "pipe" && !(splits?.typename === "Literal" && !splits.value);
  if (!isSplit) return tight(wantsList ? `[${output}]` : output);
  return wantsList
    ? tight(`${output}.splitlines()`)
    : filtered(`${output}.splitlines() | join(',')`);
}
