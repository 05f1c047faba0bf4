import { LIMITS } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import type { BookFiles } from "../compile/files.ts";
import type { StepContext } from "../compile/parameters.ts";
import type { Variable, Variables } from "../compile/value.ts";
import type { Read } from "../job.ts";
import type { StepFiles } from "../module/module.ts";
import type { Data, Template } from "../template/contract.ts";

/** What all steps of a run see. */
export interface Globals {
  builtins: ReadonlyMap<string, Data>;
  variables: Variables;
  registered: Map<string, Data>;
  files: BookFiles;
  reads: Set<Read>;
}

/**
 * The names that one step, or one item of its loop, sees. A variable is worked out when it is first
 * read, in this scope, so a TaskBook's variable may speak of `item` or of a step's own.
 */
export class Scope implements StepContext {
  readonly rendered = new Map<object, unknown>();
  private readonly globals: Globals;
  private readonly own: Variables;
  /** Loop items, results, and the variables that have been worked out. */
  private readonly known: Map<string, Data>;
  private readonly bound: readonly [string, Data][];
  private readonly chain: string[] = [];

  constructor(globals: Globals, own: Variables, bound: readonly [string, Data][] = []) {
    this.globals = globals;
    this.own = own;
    this.bound = bound;
    this.known = new Map(bound);
  }

  with(name: string, data: Data): Scope {
    return new Scope(this.globals, this.own, [...this.bound, [name, data]]);
  }

  lookup(name: string): Data | undefined {
    if (this.known.has(name)) return this.known.get(name);
    const own = this.own.get(name);
    if (own) return this.resolve(name, own);

    const { builtins, registered, variables, reads } = this.globals;
    const data = builtins.get(name) ?? registered.get(name);
    if (data !== undefined) return data;
    reads.add(`var:${name}`);
    const variable = variables.get(name);
    return variable && this.resolve(name, variable);
  }

  names(): Iterable<string> {
    const { builtins, registered, variables } = this.globals;
    const layers = [this.known, this.own, registered, variables, builtins];
    return new Set(layers.flatMap((layer) => [...layer.keys()]));
  }

  loadTemplate(path: string): Template | undefined {
    const { files, reads } = this.globals;
    const found = files.find(path, "templates", reads);
    return found === undefined ? undefined : files.template(found);
  }

  filePaths(): readonly string[] {
    return this.globals.files.list(this.globals.reads);
  }

  readFile(path: string): Buffer | undefined {
    const { files, reads } = this.globals;
    const found = files.find(path, "files", reads);
    return found === undefined ? undefined : files.read(found);
  }

  get files(): StepFiles {
    const { files, reads } = this.globals;
    return {
      read: (path) => files.read(files.require(path, "files", reads)),
      render: (path) => files.template(files.require(path, "templates", reads)).render(this),
    };
  }

  private resolve(name: string, variable: Variable): Data {
    this.refuseEndlessChain(name, variable);
    this.chain.push(name);
    try {
      const value = variable.evaluate(this);
      this.known.set(name, value);
      return value;
    } finally {
      this.chain.pop();
    }
  }

  private refuseEndlessChain(name: string, { at }: Variable): void {
    const start = this.chain.indexOf(name);
    if (start !== -1) {
      throw new Problem({
        code: "Template",
        at,
        message: `"${name}" is defined by itself: ${[...this.chain.slice(start), name].join(" -> ")}`,
        remedy: "Give one of these variables a value that does not use the others.",
      });
    }
    if (this.chain.length >= LIMITS.nestingDepth) {
      throw new Problem({
        code: "LimitExceeded",
        at,
        message: `variables are built from one another more than ${LIMITS.nestingDepth} deep`,
        remedy: "Shorten the chain.",
      });
    }
  }
}
