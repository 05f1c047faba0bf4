// Which steps of a TaskBook may run on another node than the one that comes to them.
import { Wildcard } from "../../apis/manifests/wildcards.ts";
import { textOf, type Value } from "../../apis/values/value.ts";
import { isInclusion, type Call, type Script, type Step } from "../compile/model.ts";
import type { CompiledTaskBook } from "../compile/taskbook.ts";
import { mayBeLoneExpression } from "../compile/value.ts";
import { Unknowable } from "../module/overlay.ts";
import { cannotBeRendered } from "../run/label.ts";
import { compileTemplate } from "../template/index.ts";
import { NarrowScope } from "./narrow-scope.ts";

/** Each with every `node`, as written, that it can be under. */
type Delegated = Map<Step<Call>, Set<Value>>;

const NO_SCRIPT: Script = { steps: [], handlers: [] };
const known = new WeakMap<CompiledTaskBook, Delegated>();

/** In an order that goes by the TaskBook alone, so that two nodes agree on it. */
export function delegatedSteps(book: CompiledTaskBook): Delegated {
  const delegated = known.get(book) ?? findDelegated(book);
  known.set(book, delegated);
  return delegated;
}

function findDelegated(book: CompiledTaskBook): Delegated {
  const delegated: Delegated = new Map();
  const seen = new Map<Step, Set<Value>>();
  const queue = [...topOf(book), ...book.verify].map((step): [Step, Value] => [step, null]);
  for (const [step, outer] of queue) {
    const own = step.written.get("node")?.value ?? null;
    const nodes = seen.get(step) ?? new Set();
    seen.set(step, nodes);
    // A template may come to nothing, which leaves the `node` around it in force.
    const choices = own === null ? [outer] : mayBeLoneExpression(own) ? [own, outer] : [own];
    for (const node of choices.filter((it) => !nodes.has(it))) {
      nodes.add(node);
      if (node !== null && step.body.type === "module") delegated.set(step as Step<Call>, nodes);
      for (const inner of stepsIn(step, book)) queue.push([inner, node]);
    }
  }
  return delegated;
}

export function topOf({ steps, handlers }: Script): Step[] {
  return [...steps, ...handlers.map(({ step }) => step)];
}

export function stepsIn({ body }: Step, { library }: CompiledTaskBook): Step[] {
  if (body.type === "steps")
    return [
      ...body.steps,
      ...(body.validate ? [body.validate.step] : []),
      ...body.rescue,
      ...body.always,
    ];
  const paths = isInclusion(body) ? body.candidates : [];
  return paths.flatMap((path) => topOf(library.includedFiles.get(path) ?? NO_SCRIPT));
}

/**
 * Whether a `node` can come to this name. The asking node's word is not taken: a template that reads
 * only `groups` is worked out again, and any other must fit by the text around its expressions.
 */
export function canMean(
  written: Value,
  name: string,
  book: CompiledTaskBook,
  groups: Record<string, string[]>,
): boolean {
  if (typeof written !== "string") return textOf(written) === name;
  const scope = new NarrowScope({ files: book.library.files, reads: new Set() }, (variable) => {
    if (variable === "groups") return new Map(Object.entries(groups));
    throw new Unknowable();
  });
  try {
    const template = compileTemplate(written, { at: undefined, isFile: false });
    if (!/\b(?:random|shuffle|now)\b/.test(written)) return template.render(scope) === name;
  } catch (error) {
    if (!cannotBeRendered(error)) throw error;
  }
  return new Wildcard(written.trim()).matches(name);
}
