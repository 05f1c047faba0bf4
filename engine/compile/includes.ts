// What can be told about a TaskBook's includes before it runs.
import { LIMITS } from "../../apis/limits.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { nearest } from "../../apis/suggest.ts";
import {
  isInclusion,
  isWrittenOut,
  stepsOf,
  type IncludedFile,
  type Script,
  type Step,
} from "./model.ts";
import type { Problems } from "./problems.ts";

type Files = ReadonlyMap<string, IncludedFile>;

export function checkIncludes(book: Script, files: Files, problems: Problems): void {
  for (const script of [book, ...files.values()]) {
    for (const step of stepsOf(script)) {
      const file = fileOf(step, files);
      if (!file) continue;
      problems.add(...missingParams(step, file, (name) => isGiven(step, name)));
      problems.warnings.push(...misspeltParams(step, file));
    }
  }
  const tooDeep = findTooDeep(book.steps, [], files, new Map());
  if (tooDeep) problems.add(tooDeep);
  else if (countSteps(book.steps, files, new Map()) > LIMITS.stepsInRun) {
    problems.add({ ...TOO_MANY_STEPS, at: book.steps[0]?.at });
  }
}

export const TOO_MANY_STEPS: ProblemData = {
  code: "LimitExceeded",
  message: `the run has more than ${LIMITS.stepsInRun / 1e6} million steps and loop items`,
  remedy: "Look for loops or includes that multiply more than you meant.",
};

/** Those that are sure to be reached, of which none may go round in a circle. */
function countSteps(steps: readonly Step[], files: Files, known: Map<unknown, number>): number {
  const count =
    known.get(steps) ??
    steps
      .filter(isSure)
      .reduce((sum, step) => sum + countSteps(stepsIn(step, files), files, known), steps.length);
  known.set(steps, count);
  return count;
}

function isSure({ when, whenEach, loop, body }: Step): boolean {
  return !when && !whenEach && !loop && !(body.type === "role" && body.isUnlessDone);
}

function stepsIn(step: Step, files: Files): readonly Step[] {
  return fileOf(step, files)?.steps ?? (step.body.type === "steps" ? step.body.steps : []);
}

/** The file that a step includes, if its path is written out. */
function fileOf({ body }: Step, files: Files): IncludedFile | undefined {
  return isInclusion(body) && isWrittenOut(body) ? files.get(body.candidates[0] ?? "") : undefined;
}

/** A key with no value counts as not given. */
export function isGiven({ written }: Step, param: string): boolean {
  return (written.get("vars")?.get(param)?.value ?? null) !== null;
}

export function missingParams(
  step: Step,
  { path, params }: IncludedFile,
  hasValue: (name: string) => boolean,
): ProblemData[] {
  return (params?.required ?? [])
    .filter((name) => !hasValue(name))
    .map((name) => ({
      code: "InvalidValue",
      at: step.written.closest([step.body.type]).at,
      message: `${path} needs a value for its param "${name}"`,
      remedy: `Add "vars: {${name}: ...}" to this step. A param takes its value from nowhere else.`,
    }));
}

/** Other variables may be given beside the params, so only a near miss is worth a word. */
function misspeltParams(step: Step, { path, params }: IncludedFile): ProblemData[] {
  const names = [...(params?.defaults.keys() ?? []), ...(params?.required ?? [])];
  const open = names.filter((name) => !step.vars.has(name));
  return (step.written.get("vars")?.entries() ?? []).flatMap(([name, { keyAt }]) => {
    const meant = names.includes(name) ? undefined : nearest(name, open);
    if (meant === undefined) return [];
    const message = `${path} has no param "${name}"`;
    return [{ code: "UnknownField", at: keyAt, message, remedy: `Did you mean "${meant}"?` }];
  });
}

/** Follows only the includes that are sure to be reached. A run counts the others. */
function findTooDeep(
  steps: readonly Step[],
  chain: readonly string[],
  files: Files,
  soundAtDepth: Map<string, number>,
): ProblemData | undefined {
  for (const step of steps.filter(isSure)) {
    const file = fileOf(step, files);
    if (file && (soundAtDepth.get(file.path) ?? -1) >= chain.length) continue;
    const deeper = file ? [...chain, file.path] : chain;
    if (deeper.length > LIMITS.includeDepth) return includedTooDeep(step, deeper);

    const problem = findTooDeep(stepsIn(step, files), deeper, files, soundAtDepth);
    if (problem) return problem;
    if (file) soundAtDepth.set(file.path, chain.length);
  }
  return undefined;
}

export function includedTooDeep(step: Step, chain: readonly string[]): ProblemData {
  const start = chain.slice(0, -1).lastIndexOf(chain.at(-1) ?? "");
  const circle = start === -1 ? "" : `, going round ${chain.slice(start).join(" -> ")}`;
  return {
    code: "LimitExceeded",
    at: step.written.closest([step.body.type]).at,
    message: `includes are nested more than ${LIMITS.includeDepth} deep${circle}`,
    remedy: start === -1 ? "Flatten them." : 'Break the circle, or end it with "when".',
  };
}
