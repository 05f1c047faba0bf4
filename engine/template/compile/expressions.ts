// Turns expressions into closures.
import type { Location } from "../../../apis/problem.ts";
import { FILTERS, TESTS } from "../builtins.ts";
import type { Origin } from "../contract.ts";
import { globalNamed } from "../globals.ts";
import { methodOf } from "../methods/index.ts";
import { OPERATORS } from "../python/arithmetic.ts";
import { COMPARISONS } from "../python/compare.ts";
import { getItem, getSlice, undefinedName } from "../runtime/access.ts";
import { spend } from "../runtime/budget.ts";
import { asDict, asItems, asKey, asNumber, mismatch } from "../runtime/expect.ts";
import {
  bare,
  Instance,
  isTruthy,
  type Item,
  type Keywords,
  NO_KEYWORDS,
  readFrom,
  tuple,
  Undefined,
} from "../runtime/item.ts";
import { fault, placed } from "../runtime/problems.ts";
import type { Evaluate, Scope } from "../runtime/scope.ts";
import { locate } from "../syntax/place.ts";
import type { Application, Arguments, Call, Expr } from "../syntax/tree.ts";
import { argumentsOf } from "./lookups.ts";

const NO_ELSE = new Undefined();

export function compileExpr(node: Expr, origin: Origin): Evaluate {
  const at = locate(origin, node);
  const evaluate = compileNode(node, origin, at);
  if (node.typename === "Literal") return evaluate;
  return (scope) => {
    try {
      spend(1);
      return evaluate(scope);
    } catch (error) {
      throw placed(error, at);
    }
  };
}

function compileNode(node: Expr, origin: Origin, at: Location | undefined): Evaluate {
  const compile = (child: Expr): Evaluate => compileExpr(child, origin);
  switch (node.typename) {
    case "Literal":
      return () => node.value;
    case "Symbol":
      return (scope) => lookUp(scope, node.value, at);
    case "List":
    case "Tuple": {
      const items = node.items.map(compile);
      const list = (scope: Scope): Item[] => items.map((item) => item(scope));
      return node.typename === "List" ? list : (scope) => tuple(list(scope));
    }
    case "Dict": {
      const entries = node.entries.map(([key, value]) => [compile(key), compile(value)] as const);
      return (scope) => new Map(entries.map(([key, value]) => [asKey(key(scope)), value(scope)]));
    }
    case "Attribute":
    case "Subscript": {
      const target = compile(node.target);
      const key = node.typename === "Attribute" ? () => node.name : compile(node.key);
      const site = { at, spell: () => spell(node.target) };
      return (scope) => getItem(target(scope), key(scope), site);
    }
    case "Slice": {
      const target = compile(node.target);
      const bounds = node.bounds.map((bound) => (bound ? compile(bound) : () => null));
      return (scope) =>
        getSlice(
          target(scope),
          bounds.map((bound) => bound(scope)),
        );
    }
    case "Filter":
    case "Test": {
      const input = compile(node.input);
      const apply = compileApplication(node.typename, node.applied, origin);
      return (scope) => apply(scope, input(scope));
    }
    case "Call":
      return compileCall(node, origin);
    case "Embedded":
      return compileExpr(node.inner, { at, isFile: false });
    case "Not": {
      const target = compileTested(node.target, origin);
      return (scope) => !isTruthy(target(scope));
    }
    case "Neg":
    case "Pos": {
      const target = compile(node.target);
      const number = (scope: Scope): bigint | number => asNumber(target(scope));
      return node.typename === "Pos" ? number : (scope) => -number(scope);
    }
    case "And":
    case "Or": {
      const [left, right] = [compileTested(node.left, origin), compile(node.right)];
      const stopsAt = node.typename === "Or";
      return (scope) => {
        const first = left(scope);
        return isTruthy(first) === stopsAt ? first : right(scope);
      };
    }
    case "Compare":
      return compileComparison(node, origin);
    case "InlineIf": {
      const [cond, body] = [compileTested(node.cond, origin), compile(node.body)];
      const otherwise = node.else_ ? compile(node.else_) : () => NO_ELSE;
      return (scope) => (isTruthy(cond(scope)) ? body(scope) : otherwise(scope));
    }
    default: {
      const [left, right] = [compile(node.left), compile(node.right)];
      const operate = OPERATORS[node.typename];
      return (scope) => operate(left(scope), right(scope));
    }
  }
}

/**
 * An operand whose truth is asked. The last one of an `and` or an `or` is only passed on, and is
 * checked by whoever asks for the truth of the whole.
 */
function compileTested(node: Expr, origin: Origin): Evaluate {
  const evaluate = compileExpr(node, origin);
  if (!origin.isCondition) return evaluate;
  return (scope) => {
    const item = evaluate(scope);
    const text = bare(item);
    if (typeof text !== "string" || !/^(?:false|no|off)$/i.test(text)) return item;
    const name = spell(node);
    throw fault(
      `${name ? `"${name}"` : "an operand"} in this condition yields text ("${text}"), not true or false`,
      'Compare it, as in `x == "yes"`, or convert it with `| bool`.',
    );
  };
}

function lookUp(scope: Scope, name: string, at?: Location): Item {
  const item = readFrom(scope, name);
  if (item !== undefined) return item;
  const { context, hiddenContext = context } = scope.rendering;
  return globalNamed(name, hiddenContext) ?? undefinedName(name, () => scope.visibleNames(), at);
}

/** A dotted name as it was written, for messages. */
function spell(node: Expr): string | undefined {
  if (node.typename === "Symbol") return node.value;
  if (node.typename !== "Attribute") return undefined;
  const target = spell(node.target);
  return target === undefined ? undefined : `${target}.${node.name}`;
}

function compileComparison(node: Extract<Expr, { typename: "Compare" }>, origin: Origin): Evaluate {
  const first = compileExpr(node.first, origin);
  const rest = node.rest.map(([operator, operand]) => ({
    holds: COMPARISONS[operator],
    operand: compileExpr(operand, origin),
  }));
  return (scope) => {
    let left = first(scope);
    for (const { holds, operand } of rest) {
      const right = operand(scope);
      if (!holds(left, right)) return false;
      left = right;
    }
    return true;
  };
}

interface CompiledArguments {
  positional(scope: Scope): Item[];
  keywords(scope: Scope): Keywords;
}

function compileArguments(args: Arguments, origin: Origin): CompiledArguments {
  const positional = args.positional.map((argument) => compileExpr(argument, origin));
  const keywords = args.keywords.map(
    ([name, value]) => [name, compileExpr(value, origin)] as const,
  );
  const spread = args.spread && compileExpr(args.spread, origin);
  const spreadKeywords = args.spreadKeywords && compileExpr(args.spreadKeywords, origin);
  return {
    positional(scope) {
      const items = positional.map((argument) => argument(scope));
      return spread ? items.concat(asItems(spread(scope))) : items;
    },
    keywords(scope) {
      if (keywords.length === 0 && !spreadKeywords) return NO_KEYWORDS;
      const named = keywords.map(([name, value]) => [name, value(scope)] as const);
      return new Map(spreadKeywords ? [...named, ...asDict(spreadKeywords(scope))] : named);
    },
  };
}

export function compileApplication(
  kind: "Filter" | "Test",
  node: Application,
  origin: Origin,
): (scope: Scope, input: Item) => Item {
  const args = compileArguments(node.args, origin);
  try {
    const invoke = (kind === "Filter" ? FILTERS : TESTS).require(node.name);
    return (scope, input) => invoke([input, ...args.positional(scope)], args.keywords(scope));
  } catch (error) {
    throw placed(error, locate(origin, node));
  }
}

/** `caller` is the body of a `{% call %}`. */
export function compileCall(node: Call, origin: Origin): (scope: Scope, caller?: Item) => Item {
  const callee = compileCallee(node.callee, origin);
  const args = compileArguments(argumentsOf(node, origin), origin);
  return (scope, caller) => {
    const target = bare(callee(scope));
    if (!(target instanceof Instance) || !target.call)
      throw mismatch("a macro or a function", target);
    const positional = args.positional(scope);
    const keywords = args.keywords(scope);
    return target.call(positional, caller ? new Map(keywords).set("caller", caller) : keywords);
  };
}

/** In a call a method comes before an entry, so `map.items()` works whatever the keys are. */
function compileCallee(node: Expr, origin: Origin): Evaluate {
  if (node.typename !== "Attribute") return compileExpr(node, origin);
  const target = compileExpr(node.target, origin);
  const site = { at: locate(origin, node), spell: () => spell(node.target) };
  return (scope) => {
    const receiver = target(scope);
    return methodOf(receiver, node.name) ?? getItem(receiver, node.name, site);
  };
}
