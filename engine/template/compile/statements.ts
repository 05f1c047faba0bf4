// Turns statements into closures.
import type { Origin } from "../contract.ts";
import { str, toText } from "../python/print.ts";
import { descend, spend } from "../runtime/budget.ts";
import { asItems } from "../runtime/expect.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { Loop } from "../runtime/loop.ts";
import { Output } from "../runtime/output.ts";
import { placed } from "../runtime/problems.ts";
import {
  type Block,
  capture,
  type Evaluate,
  type Execute,
  type Program,
  type Scope,
} from "../runtime/scope.ts";
import { locate, syntaxProblem } from "../syntax/place.ts";
import type { Body, Statement, StatementOf } from "../syntax/tree.ts";
import { compileBlockUse, compileComposition } from "./composition.ts";
import { compileApplication, compileCall, compileExpr } from "./expressions.ts";
import { compileMacro } from "./macros.ts";
import { assign } from "./targets.ts";

/** The template that is being compiled. */
interface Unit {
  origin: Origin;
  blocks: Map<string, Block>;
}

export function compileProgram(root: Body, origin: Origin): Program {
  const unit: Unit = { origin, blocks: new Map() };
  return { body: compileBody(root, unit, true), blocks: unit.blocks };
}

function compileBody({ children }: Body, unit: Unit, isTop = false): Execute {
  const statements = children.map((child) => ({
    execute: compileStatement(child, unit),
    at: locate(unit.origin, child),
    prints: child.typename === "Output",
  }));
  return (scope, output) => {
    for (const { execute, at, prints } of statements) {
      // After `extends`, the top level only defines things; the parent does the printing.
      const isMuted = isTop && scope.rendering.parent !== undefined;
      try {
        spend(1);
        if (!isMuted) execute(scope, output);
        else if (!prints) execute(scope, new Output());
      } catch (error) {
        throw placed(error, at);
      }
    }
  };
}

function compileStatement(node: Statement, unit: Unit): Execute {
  const { origin } = unit;
  switch (node.typename) {
    case "NodeList":
      return compileBody(node, unit);
    case "Output":
      return compileOutput(node, origin);
    case "If": {
      const cond = compileExpr(node.cond, origin);
      const body = compileBody(node.body, unit);
      const otherwise = node.else_ && compileStatement(node.else_, unit);
      return (scope, output) => (isTruthy(cond(scope)) ? body : otherwise)?.(scope, output);
    }
    case "For":
      return compileFor(node, unit);
    case "Set":
    case "SetBlock": {
      const value =
        node.typename === "Set" ? compileExpr(node.value, origin) : compileCapture(node, unit);
      return (scope) => assign(scope, node.target, value(scope));
    }
    case "FilterBlock": {
      const value = compileCapture(node, unit);
      return (scope, output) => output.write(str(value(scope)), "value");
    }
    case "With":
      return compileWith(node, unit);
    case "Macro": {
      const define = compileMacro(node.macro, compileBody(node.macro.body, unit), origin);
      return (scope) => scope.names.set(node.macro.name, define(scope));
    }
    case "CallBlock": {
      const call = compileCall(node.call, origin);
      const caller = compileMacro(node.caller, compileBody(node.caller.body, unit), origin);
      return (scope, output) => output.write(toText(call(scope, caller(scope))), "value");
    }
    case "Block": {
      const body = compileBody(node.body, unit);
      if (unit.blocks.has(node.name)) {
        const message = `the block "${node.name}" is defined twice`;
        throw syntaxProblem(locate(origin, node), message, "Rename one of them.");
      }
      unit.blocks.set(node.name, { body, isRequired: node.isRequired });
      return compileBlockUse(node);
    }
    default:
      return compileComposition(node, origin);
  }
}

function compileOutput({ children: [child] }: StatementOf<"Output">, origin: Origin): Execute {
  if (child.typename === "TemplateData") return (_, output) => output.write(child.value, "code");
  const evaluate = compileExpr(child, origin);
  const kind = child.typename === "Filter" && child.applied.name === "raw" ? "code" : "value";
  return (scope, output) => output.print(evaluate(scope), kind);
}

function compileCapture(node: StatementOf<"SetBlock" | "FilterBlock">, unit: Unit): Evaluate {
  const body = compileBody(node.body, unit);
  const filters = node.filters.map((filter) => compileApplication("Filter", filter, unit.origin));
  return (scope) =>
    filters.reduce<Item>((item, filter) => filter(scope, item), capture(body, scope.inner()));
}

function compileWith(node: StatementOf<"With">, unit: Unit): Execute {
  const body = compileBody(node.body, unit);
  const bindings = node.bindings.map(([target, value]) => ({
    target,
    value: compileExpr(value, unit.origin),
  }));
  return (scope, output) => {
    const inner = scope.inner();
    for (const { target, value } of bindings) assign(inner, target, value(scope));
    body(inner, output);
  };
}

function compileFor(node: StatementOf<"For">, unit: Unit): Execute {
  const source = compileExpr(node.items, unit.origin);
  const cond = node.cond && compileExpr(node.cond, unit.origin);
  const body = compileBody(node.body, unit);
  const otherwise = node.else_ && compileBody(node.else_, unit);

  function scopeFor(item: Item, outer: Scope): Scope {
    spend(1);
    const scope = outer.inner();
    assign(scope, node.target, item);
    return scope;
  }

  function run(iterable: Item, depth: number, scope: Scope, output: Output): void {
    const recurse = (children: Item): string =>
      descend(() => capture((_, inner) => run(children, depth + 1, scope, inner), scope));
    const loop = new Loop(asItems(iterable), {
      depth,
      admits: cond ? (item) => isTruthy(cond(scopeFor(item, scope))) : undefined,
      recurse: node.isRecursive ? recurse : undefined,
    });
    let item = loop.advance();
    if (item === undefined) otherwise?.(scope.inner(), output);
    for (; item !== undefined; item = loop.advance()) {
      const inner = scopeFor(item, scope);
      if (node.hasLoop) inner.names.set("loop", loop);
      body(inner, output);
    }
  }

  return (scope, output) => run(source(scope), 0, scope, output);
}
