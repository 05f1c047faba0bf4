// Filters and tests that tend lacks, or that find something else in its results.
import { Problem } from "../../../apis/problem.ts";
import { isMap, type Value } from "../../../apis/values/value.ts";
import { FILTERS, TESTS } from "../../../engine/template/builtins.ts";
import type { Catalogue } from "../../../engine/template/runtime/builtin.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { bound, type Code, filtered, tested } from "./code.ts";
import { guesserOf } from "./guesses.ts";
import type { Rewriter } from "./rewriter.ts";
import { accessOf, appliedName, literalText, rootOf } from "./shapes.ts";

/** Why the catalogue does not have this name, if it does not. */
export function refusalBy(catalogue: Catalogue, name: string): string | undefined {
  try {
    catalogue.require(name);
    return undefined;
  } catch (error) {
    if (error instanceof Problem) return error.message;
    throw error;
  }
}

/** The filters that name another filter or a test, and in which of their arguments. */
const NAMING = new Map<string, [Catalogue, number]>([
  ["map", [FILTERS, 0]],
  ["select", [TESTS, 0]],
  ["reject", [TESTS, 0]],
  ["selectattr", [TESTS, 1]],
  ["rejectattr", [TESTS, 1]],
]);

export function unknownRule(node: Expr, rewriter: Rewriter): Code | undefined {
  if (node.typename === "Call" && node.callee.typename === "Attribute") {
    const isForBytes = node.callee.name === "encode" || node.callee.name === "decode";
    return isForBytes
      ? rewriter.gap(node, `tend has no bytes, and so no "${node.callee.name}"`)
      : undefined;
  }
  if (node.typename !== "Filter" && node.typename !== "Test") return undefined;
  const { name, args } = node.applied;
  const [catalogue, index = 0] = NAMING.get(appliedName(node, "Filter")) ?? [];
  const named = literalText(args.positional[index]);
  const reason =
    refusalBy(node.typename === "Filter" ? FILTERS : TESTS, name) ??
    (catalogue && named !== undefined ? refusalBy(catalogue, named) : undefined);
  return reason === undefined ? undefined : rewriter.gap(node, reason);
}

/** tend's keys are all text. This only reports. */
export function keysRule(node: Expr, rewriter: Rewriter): undefined {
  const name = appliedName(node, "Filter");
  if (node.typename !== "Filter" || !/^(?:dictsort|to_(?:nice_)?yaml|to_nice_json)$/.test(name))
    return;
  const guesses = guesserOf(rewriter.setting.site.importing).of(node.input);
  if (!guesses.some(({ written = null }) => hasNumbersAsKeys(written))) return;
  rewriter.differs(
    node,
    `keys that are numbers are text to "${name}", which may sort or quote them otherwise`,
  );
}

function hasNumbersAsKeys(value: Value): boolean {
  if (Array.isArray(value)) return value.some(hasNumbersAsKeys);
  return (
    isMap(value) && [...value].some(([key, part]) => /^\d+$/.test(key) || hasNumbersAsKeys(part))
  );
}

/** The test of `x is not TEST` has no text of its own, so a rule for it needs this one. */
export function negationRule(node: Expr, rewriter: Rewriter): Code | undefined {
  if (node.typename !== "Not" || !rewriter.source.isInfix(node)) return undefined;
  const test = rewriter.byRule(node.target);
  return test && tested(`not ${bound(test, "tested")}`);
}

/** tend's results always have `skipped` and `failed`. Ansible's have only one of the two. */
export function resultsRule(node: Expr, rewriter: Rewriter): Code | undefined {
  const [result, field, isThere] = presenceAsked(node) ?? [];
  const root = result && rootOf(result);
  if (!result || root === undefined || (field !== "skipped" && field !== "failed"))
    return undefined;
  const { knowledge, setting } = rewriter;
  const isItem = rewriter.binds(root) || knowledge.loopsOf(root).length > 0;
  const isResult = guesserOf(setting.site.importing).isRegistered(root);
  if (!isResult && !(isItem && knowledge.entriesNamed(field).length === 0)) return undefined;

  const skipped = `${rewriter.text(result, "tight")}.skipped | default(${field === "failed"})`;
  return isThere === (field === "skipped") ? filtered(skipped) : tested(`not ${skipped}`);
}

/** The same for `results | selectattr('skipped', 'undefined')`. */
export function skippedItemsRule(node: Expr, rewriter: Rewriter): Code | undefined {
  const name = appliedName(node, "Filter");
  if (node.typename !== "Filter" || !/^(?:select|reject)attr$/.test(name)) return undefined;
  const [field, test = ""] = node.applied.args.positional.map(literalText);
  if (field !== "skipped" || !/^(?:un)?defined$/.test(test)) return undefined;
  const keepsSkipped = (name === "selectattr") === (test === "defined");
  const input = rewriter.text(node.input, "filtered");
  return filtered(`${input} | ${keepsSkipped ? "select" : "reject"}('skipped')`);
}

/** For `map.key is defined`, `'key' in map` and their opposites. */
function presenceAsked(
  node: Expr,
): [map: Expr, key: string | undefined, isThere: boolean] | undefined {
  if (node.typename === "Compare") {
    const [[operator, map] = [], other] = node.rest;
    if (!map || other || !operator?.endsWith("in")) return undefined;
    const isWhole = map.typename === "Symbol";
    return isWhole ? [map, literalText(node.first), operator === "in"] : undefined;
  }
  const test = appliedName(node, "Test");
  const access = node.typename === "Test" ? accessOf(node.input) : undefined;
  return access && /^(?:un)?defined$/.test(test)
    ? [access.target, access.name, test === "defined"]
    : undefined;
}
