// Checks the files that templates include or look up by a literal name, and those that they name.
import { Problem } from "../../apis/problem.ts";
import type { Read } from "../job.ts";
import { FaultyTemplate, type Expression, type NamedFile } from "../template/index.ts";
import type { BookFiles } from "./files.ts";
import { placed, Problems } from "./problems.ts";

/** What the templates name whose faults went into each collection. */
const noted = new WeakMap<Problems, NamedFile[]>();

/** Compiles a template, and notes the files that it names, also if it has faults. */
export function notingFiles<Compiled extends Expression>(
  problems: Problems,
  compile: () => Compiled,
): Compiled {
  const note = (files: readonly NamedFile[]): void => {
    const all = noted.get(problems) ?? [];
    for (const file of files) all.push(file);
    noted.set(problems, all);
  };
  try {
    const compiled = compile();
    note(compiled.namedFiles);
    return compiled;
  } catch (error) {
    if (error instanceof FaultyTemplate) note(error.namedFiles);
    throw error;
  }
}

/** For templates that may never be rendered, such as a variable that another one overrides. */
export function perhapsUnused<Result>(problems: Problems, compile: () => Result): Result {
  const start = noted.get(problems)?.length ?? 0;
  const result = compile();
  const all = noted.get(problems) ?? [];
  for (const file of all.splice(start)) all.push({ ...file, isSure: false });
  return result;
}

/**
 * The problems in `compiled`, and those of the files noted there. A missing file that may not be
 * needed only warns.
 */
export function checkNamedFiles(compiled: Problems, files: BookFiles, reads: Set<Read>): Problems {
  const problems = new Problems();
  problems.add(...compiled.all);
  problems.warnings.push(...compiled.warnings);

  const pending = [...(noted.get(compiled) ?? [])];
  const seen = new Set<string>();
  for (const named of pending) {
    const found = locate(named, files, reads, problems);
    const visit = JSON.stringify([found, named.isSure]);
    if (found === undefined || named.use !== "template" || seen.has(visit)) continue;
    seen.add(visit);

    const inner = new Problems();
    inner.attempt(named.at, () => notingFiles(inner, () => files.template(found)));
    problems.add(...inner.all);
    for (const file of noted.get(inner) ?? []) {
      pending.push({ ...file, isSure: file.isSure && named.isSure });
    }
  }
  return problems;
}

function locate(
  { use, paths, tried = paths, isOptional, isSure, at }: NamedFile,
  files: BookFiles,
  reads: Set<Read>,
  problems: Problems,
): string | undefined {
  const folder = use === "template" ? "templates" : "files";
  try {
    const path = tried.find((it) => files.find(it, folder, reads) !== undefined);
    if (path === undefined && isOptional) return undefined;
    return files.require(path ?? paths.at(-1) ?? "", folder, reads);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const problem = placed(error.toData(), at);
    if (isSure) problems.add(problem);
    else problems.warnings.push(problem);
    return undefined;
  }
}
