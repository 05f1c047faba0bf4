// Reading what a job's templates would see, without running any of its steps.
import { asProblem, Problem, throwIfAny, type ProblemData } from "../apis/problem.ts";
import { isMap, type Value, type ValueMap } from "../apis/values/value.ts";
import { compileTaskBook } from "./compile/taskbook.ts";
import type { JobInputs, Observation } from "./job.ts";
import { whenReady } from "./not-yet.ts";
import { rolesWithin } from "./run/roles/announce.ts";
import { Scope } from "./run/scope.ts";
import type { EngineSettings } from "./ownership/estate.ts";
import { Sources } from "./run/sources.ts";
import type { ReadOptions } from "./run/options.ts";
import { HIDDEN, leavesOf, Secrets } from "./secrets/secrets.ts";
import { LazyMap, OMIT, type Data } from "./template/contract.ts";
import { compileExpression } from "./template/index.ts";

interface Circumstances {
  /** Entries of `facts`, `node` and the like, which stand in for the true ones. */
  pretence?: ValueMap;
  secrets?: Secrets;
}

export class Inquiry {
  readonly scope: Scope;
  private readonly sources: Sources;
  private readonly secrets: Secrets;

  constructor(
    job: JobInputs,
    settings: EngineSettings,
    options: ReadOptions,
    { pretence = new Map(), secrets = new Secrets() }: Circumstances = {},
  ) {
    this.secrets = secrets;
    const book = compileTaskBook(job.taskBook, settings.modules);
    throwIfAny(book.problems);
    this.sources = new Sources(job, settings, options, { secrets: this.secrets, isInquiry: true });
    const globals = this.sources.globalsFor(book);
    globals.commons?.show(rolesWithin(book.steps, book.library));
    const builtins = new Map(globals.builtins);
    for (const [name, value] of pretence) builtins.set(name, overlaid(builtins.get(name), value));
    this.scope = new Scope({ ...globals, builtins });
  }

  /** What the computed values that have been read came to. */
  get observations(): Observation[] {
    return this.sources.computer.observations;
  }

  async valueOf(name: string): Promise<{ value: Value } | { problem: ProblemData }> {
    try {
      const expression = compileExpression(name, { at: undefined, isFile: false });
      const value = await whenReady(() => expression.evaluate(this.scope));
      if (value !== OMIT) return { value: this.mayShowSecret(value) ? HIDDEN : value };
      const remedy = "A parameter that is given it counts as not given.";
      throw new Problem({ code: "Undefined", message: `"${name}" is omit`, remedy });
    } catch (error) {
      return { problem: this.secrets.maskFields(asProblem(error).toData()) };
    }
  }

  /** Renders one of the TaskBook's files. */
  render(path: string): Promise<string> {
    return whenReady(() => this.scope.files.render(path));
  }

  /** A template can turn a secret into anything, and a command may print one that it was not given. */
  private mayShowSecret(value: Value): boolean {
    const { computer, secretReader } = this.sources;
    if (computer.hasReadSecret || secretReader.hasBeenRead) return true;
    return leavesOf(value).some((text) => this.secrets.mask(text) !== text);
  }
}

function overlaid(truth: Data | undefined, pretence: Value): Data {
  if (!(truth instanceof LazyMap) || !isMap(pretence)) return pretence;
  return new LazyMap(
    () => new Set([...truth.keys(), ...pretence.keys()]),
    (key) => (pretence.has(key) ? pretence.get(key) : truth.get(key)),
  );
}
