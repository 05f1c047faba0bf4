// Templates that use others: `include`, `import`, `from`, `extends` and `block`.
import { LIMITS } from "../../../apis/limits.ts";
import { Problem } from "../../../apis/problem.ts";
import { filesOf, type Context, type Origin, type Template } from "../contract.ts";
import { getItem, undefinedBecause } from "../runtime/access.ts";
import { descend } from "../runtime/budget.ts";
import { asText } from "../runtime/expect.ts";
import { Callable, type Item, Namespace } from "../runtime/item.ts";
import { Output } from "../runtime/output.ts";
import { fault } from "../runtime/problems.ts";
import {
  type Block,
  capture,
  type Execute,
  type Program,
  type Rendering,
  Scope,
} from "../runtime/scope.ts";
import { DEFAULT_DIALECT, type Dialect } from "../syntax/dialect.ts";
import { locate, syntaxProblem } from "../syntax/place.ts";
import type { StatementOf } from "../syntax/tree.ts";
import { compileExpr } from "./expressions.ts";
import { withSiblings } from "./siblings.ts";

/** A template that others can use. All that `compileTemplate` returns are. */
export interface Composable extends Template {
  /** Its text as a part of another. As in Ansible, a header of its own is then only text. */
  programIn(dialect: Dialect): Program;
}

function isComposable(template: Template): template is Composable {
  return "programIn" in template;
}

/** Runs a template and those that it extends. Returns the scope of its top level. */
export function runProgram(
  program: Program,
  rendering: Rendering,
  output: Output,
  outer?: Scope,
): Scope {
  const top = new Scope(rendering, outer);
  rendering.top = top;
  for (let next: Program | undefined = program; next; next = takeParent(rendering)) {
    if (rendering.depth++ > LIMITS.includeDepth) {
      throw new Problem({
        code: "LimitExceeded",
        message: `templates are included more than ${LIMITS.includeDepth} deep`,
        remedy: "Look for a template that includes, imports or extends itself.",
      });
    }
    addBlocks(next, top);
    next.body(top, output);
  }
  return top;
}

function takeParent(rendering: Rendering): Program | undefined {
  const { parent } = rendering;
  rendering.parent = undefined;
  return parent;
}

function addBlocks(program: Program, top: Scope): void {
  if (program.blocks.size === 0) return;
  const blocks = (top.rendering.blocks ??= new Map<string, Block[]>());
  for (const [name, block] of program.blocks)
    blocks.set(name, [...(blocks.get(name) ?? []), block]);
  const callables = Array.from(
    blocks,
    ([name, chain]) => [name, callableBlock(chain, top)] as const,
  );
  top.names.set("self", new Namespace(new Map(callables)));
}

function runBlock([block, ...inherited]: Block[], outer: Scope, output: Output): void {
  const scope = outer.inner();
  scope.names.set("super", callableBlock(inherited, outer));
  descend(() => block?.body(scope, output));
}

function callableBlock(chain: Block[], outer: Scope): Item {
  if (chain.length === 0) return undefinedBecause("no parent template has this block");
  return new Callable(() => capture((scope, output) => runBlock(chain, scope, output), outer));
}

export function compileBlockUse({ name, isScoped }: StatementOf<"Block">): Execute {
  return (scope, output) => {
    const { parent, blocks, top = scope } = scope.rendering;
    if (parent) return;
    const chain = blocks?.get(name) ?? [];
    if (chain[0]?.isRequired) {
      throw fault(
        `the block "${name}" is required`,
        "Define it in the template that extends this.",
      );
    }
    runBlock(chain, isScoped ? scope : top, output);
  };
}

/** `names` is one path, or a list of which the first that exists is taken. */
function find(
  names: Item,
  { context, dialect = DEFAULT_DIALECT }: Rendering,
  origin: Origin,
): Program | Problem {
  const paths = (Array.isArray(names) ? names : [names]).map(asText);
  for (const path of withSiblings(paths, origin)) {
    const template = context.loadTemplate(path);
    if (template && isComposable(template)) return template.programIn(dialect);
  }
  return new Problem({
    code: "MissingFile",
    message: `there is no template "${paths.join('" or "')}"`,
    remedy: "Put it beside the manifest, or in templates/ there.",
  });
}

function load(names: Item, rendering: Rendering, origin: Origin): Program {
  const found = find(names, rendering, origin);
  if (found instanceof Problem) throw found;
  return found;
}

function runNested(program: Program, scope: Scope, withContext: boolean, output: Output): Scope {
  const { context, hiddenContext, dialect, depth } = scope.rendering;
  const nested = { context, hiddenContext, dialect, depth };
  if (withContext) return runProgram(program, nested, output, scope);
  const empty: Context = { ...filesOf(context), lookup: () => undefined, names: () => [] };
  return runProgram(
    program,
    { ...nested, context: empty, hiddenContext: hiddenContext ?? context },
    output,
  );
}

export function compileComposition(
  node: StatementOf<"Extends" | "Include" | "Import" | "FromImport">,
  origin: Origin,
): Execute {
  const path = compileExpr(node.template, origin);
  const at = locate(origin, node);

  function importModule(scope: Scope, withContext: boolean): Namespace {
    const program = load(path(scope), scope.rendering, origin);
    const { names } = runNested(program, scope, withContext, new Output());
    return new Namespace(new Map([...names].filter(([name]) => !name.startsWith("_"))));
  }

  switch (node.typename) {
    case "Extends":
      return (scope) => {
        const { rendering } = scope;
        if (rendering.parent) throw fault("a template extends two others", "Keep one of them.");
        rendering.parent = load(path(scope), rendering, origin);
      };
    case "Include":
      return (scope, output) => {
        const found = find(path(scope), scope.rendering, origin);
        if (!(found instanceof Problem)) runNested(found, scope, node.withContext, output);
        else if (!node.ignoreMissing) throw found;
      };
    case "Import": {
      const { target, withContext } = node;
      if (target.typename !== "Symbol") {
        throw syntaxProblem(at, 'expected a name after "as"', 'Write: import "file" as name.');
      }
      return (scope) => scope.names.set(target.value, importModule(scope, withContext ?? false));
    }
    case "FromImport":
      return (scope) => {
        const module = importModule(scope, node.withContext);
        for (const [name, alias] of node.names)
          scope.names.set(alias, getItem(module, name, { at }));
      };
  }
}
