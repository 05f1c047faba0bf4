import type { ProblemData } from "../../apis/problem.ts";
import type { TaskBook } from "../job.ts";
import type { ModuleSet } from "../module/module-set.ts";
import { checkBarriers, checkKeptResults, checkVerification } from "./coordination.ts";
import { BookFiles } from "./files.ts";
import { checkIncludes } from "./includes.ts";
import { Library } from "./library.ts";
import type { Script, Step } from "./model.ts";
import { Problems } from "./problems.ts";
import { overwrittenResults } from "./registers.ts";
import { isUnfetched } from "./repository-include.ts";
import { compileVariables, type Variables } from "./value.ts";

export interface CompiledTaskBook extends Script {
  vars: Variables;
  locals: Variables;
  /** The steps of `rollout.verify`. */
  verify: Step[];
  library: Library;
  /** If there are any, it must not be run. */
  problems: ProblemData[];
  warnings: ProblemData[];
}

const compiled = new WeakMap<TaskBook, { modules: ModuleSet; book: CompiledTaskBook }>();

/** The check of a TaskBook and all its runs share one result, which none of them may change. */
export function compileTaskBook(taskBook: TaskBook, modules: ModuleSet): CompiledTaskBook {
  const known = compiled.get(taskBook);
  if (known?.modules === modules) return known.book;
  const book = compile(taskBook, modules);
  compiled.set(taskBook, { modules, book });
  return book;
}

function compile({ spec, files }: TaskBook, modules: ModuleSet): CompiledTaskBook {
  const problems = new Problems();
  const library = new Library(new BookFiles(files), modules);
  const vars = compileVariables(spec.get("vars"), problems);
  const locals = compileVariables(spec.get("locals"), problems);
  const script = library.compileScript(spec, problems);
  const verify = library.compilation(problems).compileSteps(spec.get("rollout")?.get("verify"));
  library.checkReferences(problems);

  const { includedFiles, handlerNames } = library;
  checkIncludes(script, includedFiles, problems);
  // The handlers of steps that are not here are not known either.
  if (!problems.all.some(isUnfetched)) problems.add(...handlerNames.unknown());
  const scripts = [script, ...includedFiles.values()];
  checkBarriers(scripts, library, problems);
  checkKeptResults(scripts, library, problems);
  checkVerification(verify, library, problems);
  const warnings = [...problems.warnings, ...scripts.flatMap((it) => overwrittenResults(it.steps))];
  return { ...script, vars, locals, verify, library, problems: problems.all, warnings };
}
