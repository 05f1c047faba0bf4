// What can be told of a template without running it: the files that it names, and all the filters,
// tests and lookups that it cannot have.
import { MAX_PROBLEMS_REPORTED } from "../../../apis/limits.ts";
import { inOrder, type Location, Problem, type ProblemData } from "../../../apis/problem.ts";
import { FILTERS, TESTS } from "../builtins.ts";
import type { NamedFile, Origin } from "../contract.ts";
import { shortName } from "../runtime/builtin.ts";
import { placed } from "../runtime/problems.ts";
import { locate } from "../syntax/place.ts";
import type { Application, Call, Expr, Statement } from "../syntax/tree.ts";
import { partsOf } from "../syntax/walk.ts";
import { argumentsOf, isLookup } from "./lookups.ts";
import { withSiblings } from "./siblings.ts";

type Node = Statement | Expr;

/** Thrown for a template that parses but does not compile, so that a check can go on from it. */
export class FaultyTemplate extends Problem {
  readonly namedFiles: readonly NamedFile[];

  constructor(first: ProblemData, others: ProblemData[], namedFiles: readonly NamedFile[]) {
    super({ ...first, others });
    this.namedFiles = namedFiles;
  }
}

/** Compiling stops at the first fault. Only then does this look for the rest. */
export function withAllFaults<T>(root: Node, origin: Origin, compile: () => T): T {
  try {
    return compile();
  } catch (error) {
    const problem = placed(error, origin.at);
    if (!(problem instanceof Problem) || problem.code === "LimitExceeded") throw problem;
    const { faults, files } = new Survey(root, origin);
    const [first = problem.toData(), ...others] = inOrder([...problem.all, ...faults]);
    throw new FaultyTemplate(first, others, files);
  }
}

export class Survey {
  readonly files: NamedFile[] = [];
  readonly faults: ProblemData[] = [];

  constructor(root: Node, origin: Origin) {
    const visits = [{ node: root, origin, isSure: true }];
    for (const { node, origin: around, isSure } of visits) {
      const at = locate(around, node);
      const inside = node.typename === "Embedded" ? { at, isFile: false } : around;
      const opened = node.typename === "Call" ? this.withTerms(node, around) : node;
      this.checkNames(opened, around);
      for (const file of filesNamedBy(opened, origin)) this.files.push({ ...file, isSure, at });
      for (const [part, isPartSure] of partsOf(opened)) {
        visits.push({ node: part, origin: inside, isSure: isSure && isPartSure });
      }
    }
  }

  private withTerms(call: Call, origin: Origin): Call {
    const args = this.attempt(locate(origin, call), () => argumentsOf(call, origin));
    return args ? { ...call, args } : call;
  }

  private checkNames(node: Node, origin: Origin): void {
    const catalogue = node.typename === "Test" ? TESTS : FILTERS;
    for (const applied of applicationsIn(node)) {
      if (this.faults.length >= MAX_PROBLEMS_REPORTED) return;
      this.attempt(locate(origin, applied), () => catalogue.require(applied.name));
    }
  }

  private attempt<T>(at: Location | undefined, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      const problem = placed(error, at);
      if (!(problem instanceof Problem)) throw problem;
      this.faults.push(problem.toData());
      return undefined;
    }
  }
}

function applicationsIn(node: Node): Application[] {
  if (node.typename === "Filter" || node.typename === "Test") return [node.applied];
  return node.typename === "SetBlock" || node.typename === "FilterBlock" ? node.filters : [];
}

type Naming = Pick<NamedFile, "use" | "paths" | "tried" | "isOptional">;

function filesNamedBy(node: Node, origin: Origin): Naming[] {
  if (node.typename === "Call") return isLookup(node) ? filesLookedUp(node) : [];
  if (!("template" in node)) return [];
  const { template } = node;
  const isList = template.typename === "List" || template.typename === "Tuple";
  const choices = (isList ? template.items : [template]).map(literalText);
  const paths = choices.filter((path) => path !== undefined);
  const isIgnored = node.typename === "Include" && node.ignoreMissing;
  const isOptional = isIgnored || paths.length < choices.length;
  return paths.length > 0
    ? [{ use: "template", paths, tried: withSiblings(paths, origin), isOptional }]
    : [];
}

function filesLookedUp({ args }: Call): Naming[] {
  const [name = "", ...terms] = args.positional.map(literalText);
  const use = shortName(name);
  if (use !== "file" && use !== "template") return [];
  const isOptional =
    args.spreadKeywords !== undefined ||
    args.keywords.some(([key, value]) => key === "errors" && literalText(value) !== "strict");
  return terms.flatMap((path) => (path === undefined ? [] : [{ use, paths: [path], isOptional }]));
}

function literalText(node: Expr): string | undefined {
  return node.typename === "Literal" && typeof node.value === "string" ? node.value : undefined;
}
