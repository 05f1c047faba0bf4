// Reading what a job's templates would see, without running any of its steps.
import { asProblem, Problem, throwIfAny, type ProblemData } from "../apis/problem.ts";
import type { Value } from "../apis/values/value.ts";
import { compileTaskBook } from "./compile/taskbook.ts";
import type { JobInputs, Observation } from "./job.ts";
import { whenReady } from "./not-yet.ts";
import { Scope } from "./run/scope.ts";
import { Sources, type EngineSettings } from "./run/sources.ts";
import type { ReadOptions } from "./run/state.ts";
import { OMIT } from "./template/contract.ts";
import { compileExpression } from "./template/index.ts";

export class Inquiry {
  private readonly sources: Sources;
  private readonly scope: Scope;

  constructor(job: JobInputs, settings: EngineSettings, options: ReadOptions) {
    const book = compileTaskBook(job.taskBook, settings.modules);
    throwIfAny(book.problems);
    this.sources = new Sources(job, settings, options);
    this.scope = new Scope(this.sources.globalsFor(book));
  }

  /** What the computed values that have been read came to. */
  get observations(): Observation[] {
    return this.sources.computer.observations;
  }

  async valueOf(name: string): Promise<{ value: Value } | { problem: ProblemData }> {
    try {
      const expression = compileExpression(name, { at: undefined, isFile: false });
      const value = await whenReady(() => expression.evaluate(this.scope));
      if (value !== OMIT) return { value };
      const remedy = "A parameter that is given it counts as not given.";
      throw new Problem({ code: "Undefined", message: `"${name}" is omit`, remedy });
    } catch (error) {
      return { problem: asProblem(error).toData() };
    }
  }

  /** Renders one of the TaskBook's files. */
  render(path: string): Promise<string> {
    return whenReady(() => this.scope.files.render(path));
  }
}
