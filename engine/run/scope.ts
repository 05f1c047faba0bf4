import { LIMITS } from "../../apis/limits.ts";
import { BookFiles } from "../compile/files.ts";
import type { StepContext } from "../compile/parameters.ts";
import type { Variable, Variables } from "../compile/value.ts";
import { NO_FILES } from "../job.ts";
import type { StepFiles } from "../module/module.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { Data, OnDerived, Template } from "../template/contract.ts";
import {
  circle,
  definitionOf,
  isSame,
  layersOf,
  tooDeep,
  type Definition as Defined,
  type Layers,
} from "./definitions.ts";
import { Frame } from "./frame.ts";

/** A variable of the whole run. A computed one needs more of its reader's scope than its names. */
export interface GlobalVariable extends Omit<Variable, "evaluate"> {
  evaluate(scope: Scope): Data;
}

/** What all steps of a run see. */
export interface Globals extends Layers<GlobalVariable> {
  builtins: ReadonlyMap<string, Data>;
  files: BookFiles;
  secrets?: Secrets;
}

type Definition = Defined<GlobalVariable>;

/** What the scopes that work out one step's variables share. */
interface Evaluation {
  /** The variables that are being worked out, each for the one before. */
  chain: Definition[];
  outerScopes: Map<Frame, Scope>;
}

export function constant(data: Data): Variable {
  return { evaluate: () => data, at: undefined };
}

/** Stands for a value that could not be worked out. It troubles only those who read it. */
export function failing(error: Error): Variable {
  return {
    at: undefined,
    evaluate: () => {
      throw error;
    },
  };
}

/**
 * The names that one step, or one item of its loop, sees. A variable is worked out when it is first
 * read. One of the whole run is worked out in this scope, so it may speak of `item` or of a step's
 * own. So is a local, and one of a role. One of the `vars` of an enclosing group or include is
 * worked out where it was written.
 */
export class Scope implements StepContext {
  readonly rendered = new Map<object, unknown>();
  readonly frame: Frame;
  private readonly globals: Globals;
  private readonly evaluation: Evaluation;
  private readonly known = new Map<string, Data>();

  constructor(
    globals: Globals,
    frame: Frame = new Frame(undefined, new Map()),
    evaluation: Evaluation = { chain: [], outerScopes: new Map() },
  ) {
    this.globals = globals;
    this.frame = frame;
    this.evaluation = evaluation;
  }

  with(name: string, data: Data): Scope {
    return this.afresh(this.frame.with(name, constant(data)));
  }

  withItem(names: Variables): Scope {
    return this.afresh(this.frame.withItem(names));
  }

  /** The same names, with nothing worked out yet. */
  afresh(frame = this.frame, globals = this.globals): Scope {
    return new Scope(globals, frame, { chain: [...this.evaluation.chain], outerScopes: new Map() });
  }

  /** Sees no file and nothing that steps or roles define, but knows which variables are waiting for it. */
  outsideSteps(own: Variables): Scope {
    const globals = {
      ...this.globals,
      assigned: new Map(),
      loaded: undefined,
      commons: undefined,
      files: new BookFiles(NO_FILES),
    };
    return this.afresh(new Frame(undefined, own), globals);
  }

  /** For the steps after this one. */
  assign(name: string, variable: Variable): void {
    const isKept = this.frame.parent?.assign(name, variable) ?? false;
    if (!isKept) this.globals.assigned.set(name, variable);
  }

  lookup(name: string): Data | undefined {
    const { builtins } = this.globals;
    const isSelfReference = this.evaluation.chain.at(-1)?.name === name;
    if (isSelfReference) return this.resolve(this.outerDefinitionOf(name));
    if (this.known.has(name)) return this.known.get(name);
    if (builtins.has(name)) return builtins.get(name);

    const definition = definitionOf(name, this.frame, this.globals);
    const data = definition && this.resolve(definition);
    if (data !== undefined) this.known.set(name, data);
    return data;
  }

  names(): Iterable<string> {
    const { builtins } = this.globals;
    const general = [...layersOf(this.globals), builtins].flatMap((it) => [...(it?.keys() ?? [])]);
    return new Set([...this.frame.names(), ...general]);
  }

  get bookFiles(): BookFiles {
    return this.globals.files.within(this.frame.outlook);
  }

  loadTemplate(path: string): Template | undefined {
    const [files, { reads }] = [this.bookFiles, this.globals];
    const found = files.find(path, "templates", reads);
    return found === undefined ? undefined : files.template(found);
  }

  filePaths(): readonly string[] {
    return this.bookFiles.names(this.globals.reads);
  }

  get roleFolders(): readonly string[] {
    return this.bookFiles.roleFolders;
  }

  readFile(path: string): Buffer | undefined {
    const [files, { reads }] = [this.bookFiles, this.globals];
    const found = files.find(path, "files", reads);
    return found === undefined ? undefined : files.read(found);
  }

  get onDerived(): OnDerived | undefined {
    return this.globals.secrets?.onDerived;
  }

  get files(): StepFiles {
    const [files, { reads }] = [this.bookFiles, this.globals];
    return {
      read: (path) => files.read(files.require(path, "files", reads)),
      tree: (path) => files.tree(path, reads),
      render: (path) => files.template(files.require(path, "templates", reads)).render(this),
    };
  }

  /** In `vars: {port: "{{ port + 1 }}"}` the name stands for what it did outside. */
  private outerDefinitionOf(name: string): Definition {
    const { chain } = this.evaluation;
    const isIdle = (it: Defined<unknown>): boolean => !chain.some((other) => isSame(other, it));
    const outer = definitionOf(name, this.frame, this.globals, isIdle);
    if (outer) return outer;
    const itself = chain.at(-1) as Definition;
    // With nothing outside, `default` may supply the value of a step's own variable.
    throw circle(itself.frame ? "Undefined" : "Template", [itself], itself);
  }

  private resolve(definition: Definition): Data {
    const { chain } = this.evaluation;
    const start = chain.findIndex((other) => isSame(other, definition));
    if (start !== -1) throw circle("Template", chain.slice(start), definition);
    if (chain.length >= LIMITS.nestingDepth) throw tooDeep(definition);

    chain.push(definition);
    try {
      return definition.variable.evaluate(
        definition.isReaders ? this : this.scopeOf(definition.frame),
      );
    } finally {
      chain.pop();
    }
  }

  private scopeOf(frame: Frame | undefined): Scope {
    if (!frame || frame === this.frame) return this;
    const { outerScopes } = this.evaluation;
    const scope = outerScopes.get(frame) ?? new Scope(this.globals, frame, this.evaluation);
    outerScopes.set(frame, scope);
    return scope;
  }
}
