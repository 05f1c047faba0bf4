import type { ProblemData } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isMap, textOf } from "../../apis/values/value.ts";
import type { Read, TaskBook } from "../job.ts";
import type { Module } from "../module/module.ts";
import { BookFiles } from "./files.ts";
import { Problems } from "./problems.ts";
import { compileStep, type Compilation, type Step } from "./step.ts";
import { compileVariables, isTemplated, type Variables } from "./value.ts";

export interface CompiledTaskBook {
  vars: Variables;
  steps: Step[];
  /** By their names as written, in order of definition. */
  handlers: Map<string, Step>;
  files: BookFiles;
  /** The files that compiling looked for. */
  reads: ReadonlySet<Read>;
  /** If there are any, it must not be run. */
  problems: ProblemData[];
}

const compiled = new WeakMap<TaskBook, { modules: readonly Module[]; book: CompiledTaskBook }>();

/** The check of a TaskBook and all its runs share one result, which none of them may change. */
export function compileTaskBook(taskBook: TaskBook, modules: readonly Module[]): CompiledTaskBook {
  const known = compiled.get(taskBook);
  if (known?.modules === modules) return known.book;
  const book = compile(taskBook, modules);
  compiled.set(taskBook, { modules, book });
  return book;
}

function compile(taskBook: TaskBook, modules: readonly Module[]): CompiledTaskBook {
  const problems = new Problems();
  const compilation: Compilation = {
    modules: new Map(modules.map((module) => [module.name, module])),
    files: new BookFiles(taskBook.files),
    reads: new Set(),
    problems,
  };
  const writtenSteps = taskBook.spec.get("steps")?.items() ?? [];
  const writtenHandlers = taskBook.spec.get("handlers")?.items() ?? [];

  const vars = compileVariables(taskBook.spec.get("vars"), problems);
  const steps = writtenSteps.flatMap((written) => compileStep(written, compilation) ?? []);
  const handlers = new Map<string, Step>();
  const names = new Set<string>();
  for (const written of writtenHandlers) {
    const handler = compileStep(written, compilation);
    const name = nameHandler(written, names, problems);
    if (name !== undefined && handler) handlers.set(name, handler);
  }

  const hasTemplatedName = [...names].some(isTemplated);
  for (const written of hasTemplatedName ? [] : [...writtenSteps, ...writtenHandlers]) {
    for (const { name, at } of notified(written)) {
      if (!names.has(name)) problems.add({ ...unknownHandler(name, names), at });
    }
  }
  checkHandlerOrder(writtenHandlers, problems);

  const { files, reads } = compilation;
  return { vars, steps, handlers, files, reads, problems: problems.all };
}

export function unknownHandler(name: string, names: Iterable<string>): ProblemData {
  const known = [...names];
  return {
    code: "InvalidValue",
    message: `there is no handler named "${name}"`,
    remedy: known.length > 0 ? didYouMean(name, known) : 'Define it under "handlers".',
  };
}

function nameHandler(written: Sourced, names: Set<string>, problems: Problems): string | undefined {
  const name = textOf(written.get("name")?.value);
  if (name !== undefined && !names.has(name)) {
    names.add(name);
    return name;
  }
  if (!isMap(written.value)) return undefined;
  problems.add({
    code: "InvalidValue",
    at: written.closest(["name"]).at,
    message: name === undefined ? "this handler has no name" : `two handlers are named "${name}"`,
    remedy: 'Give each handler a "name" of its own, for steps to notify.',
  });
  return undefined;
}

/** The handlers that a step names without a template. */
function notified(step: Sourced): { name: string; at: ProblemData["at"] }[] {
  const notify = step.get("notify");
  if (!notify) return [];
  return (Array.isArray(notify.value) ? notify.items() : [notify]).flatMap(({ value, at }) => {
    const name = textOf(value);
    return name === undefined || isTemplated(value) ? [] : [{ name, at }];
  });
}

function checkHandlerOrder(handlers: Sourced[], problems: Problems): void {
  const earlier = new Set<string | undefined>();
  for (const handler of handlers) {
    earlier.add(textOf(handler.get("name")?.value));
    for (const { name, at } of notified(handler)) {
      if (earlier.has(name)) problems.add({ ...handlerOutOfOrder(name), at });
    }
  }
}

export function handlerOutOfOrder(name: string): ProblemData {
  return {
    code: "InvalidValue",
    message: `handlers run once and in order, so it is too late here to notify "${name}"`,
    remedy: "Define that handler below the one that notifies it.",
  };
}
