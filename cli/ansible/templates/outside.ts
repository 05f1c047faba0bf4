// The lookups that start a process or use the network, which no template of tend's may. Each
// becomes a computed variable, or a step before the one that needs it.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import { asData } from "../../../apis/values/value.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { partsOf } from "../../../engine/template/syntax/walk.ts";
import { wordsIn } from "../knowledge.ts";
import { additionsOf } from "./additions.ts";
import { type Code, filtered, tight } from "./code.ts";
import type { Rewriter } from "./rewriter.ts";
import { keywordOf, literalText, type Lookup } from "./shapes.ts";
import { type Node, nodesIn } from "./source.ts";

/** The options of `url`, and the parameters of `http` that they are. */
const OF_REQUESTS = new Map([
  ["headers", "headers"],
  ["username", "username"],
  ["password", "password"],
  ["validate_certs", "validateCerts"],
]);
const OF_OUTPUT = ["wantlist", "split_lines"];

export function fetched(lookup: Lookup, node: Expr, rewriter: Rewriter): Code | undefined {
  const { plugin, terms, args } = lookup;
  const [term, other] = terms;
  const options = args.keywords.filter(([name]) => !OF_OUTPUT.includes(name));
  if (!term || other || options.some(([name]) => !OF_REQUESTS.has(name))) return undefined;
  const names = [term, ...options.map(([, value]) => value)].flatMap(namesIn);
  const output = outputOf(lookup, term, names, node, rewriter);
  if (output === undefined) return undefined;

  if (plugin !== "url" && names.length > 0) {
    const message = `${rewriter.source.textOf(term)} reaches the shell as code`;
    rewriter.setting.site.importing.report.note("unquoted", rewriter.placeOf(node), message);
  }
  const splits = keywordOf(args, "split_lines");
  const isSplit = plugin !== "pipe" && !(splits?.typename === "Literal" && !splits.value);
  if (!isSplit) return tight(lookup.wantsList ? `[${output}]` : output);
  const lines = `${output}.splitlines()`;
  return lookup.wantsList ? tight(lines) : filtered(`${lines} | join(',')`);
}

/** What holds the output. Undefined if neither a step nor a variable would see all the `names`. */
function outputOf(
  lookup: Lookup,
  term: Expr,
  names: string[],
  node: Expr,
  rewriter: Rewriter,
): string | undefined {
  const { knowledge, setting, source } = rewriter;
  const { site, form } = setting;
  if (names.some((it) => rewriter.binds(it) || knowledge.loopsOf(it).length > 0)) return undefined;
  const mayPrecede = names.length > 0 && form !== "condition" && isAlwaysReached(node, rewriter);
  const before = mayPrecede ? site.before : undefined;
  if (!before && names.some((it) => knowledge.isAssigned(it))) return undefined;

  const additions = additionsOf(site);
  const module = moduleOf(lookup, term, rewriter);
  const hint = `${lookup.plugin} ${source.textOf(term).replace(/https?:\/\/(?:[^/]*@)?/, "")}`;
  const name = additions.nameFor(JSON.stringify([Boolean(before), module]), hint);
  const field = lookup.plugin === "url" ? "body" : "stdout";
  const now = `the lookup "${lookup.plugin}" now runs on a node, not on the controller`;
  if (before) {
    const isThere = before.some((step) => step.get("register") === name);
    if (!isThere) before.push(mapFromPlain({ ...module, register: name }));
    rewriter.differs(node, `${now}, as a step of its own`);
    return `${name}.${field}`;
  }
  // One that is the same for all nodes is made once a run, and so never starts another.
  const once = names.length === 0 ? "run" : undefined;
  additions.computed.set(name, mapFromPlain({ ...module, value: `{{ result.${field} }}`, once }));
  const sight = once ? "once a run" : "which sees no variables of plays, roles or tasks";
  rewriter.differs(node, `${now}, as the computed variable "${name}" in variables.yaml, ${sight}`);
  return name;
}

function moduleOf({ plugin, args }: Lookup, term: Expr, rewriter: Rewriter): object {
  const text = namesIn(term).length === 0 ? literalText(term) : undefined;
  const literal = text === undefined ? undefined : asData(text);
  if (plugin !== "url") {
    const run = literal ?? `{{ ${rewriter.text(term, "filtered")} | raw }}`;
    return { shell: { run, readOnly: true } };
  }
  const options = args.keywords.flatMap(([name, value]): [string, string][] => {
    const parameter = OF_REQUESTS.get(name);
    return parameter === undefined ? [] : [[parameter, `{{ ${rewriter.text(value)} }}`]];
  });
  const url = literal ?? `{{ ${rewriter.text(term)} }}`;
  return { http: { url, ...Object.fromEntries(options) } };
}

/** The variables that a term is built from, also inside its quotes. */
function namesIn(term: Expr): string[] {
  return nodesIn(term).flatMap((node) => {
    if (node.typename === "Symbol") return [node.value];
    const text = node.typename === "Literal" ? literalText(node) : undefined;
    return wordsIn(text?.match(/\{\{.*?\}\}/gs)?.join(" ") ?? "");
  });
}

function isAlwaysReached(node: Node, rewriter: Rewriter): boolean {
  const parent = rewriter.parentOf(node);
  if (!parent) return true;
  const isSure = partsOf(parent).some(([part, isPartSure]) => part === node && isPartSure);
  return isSure && isAlwaysReached(parent, rewriter);
}
