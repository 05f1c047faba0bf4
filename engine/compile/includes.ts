// What can be told about a TaskBook's includes before it runs.
import { LIMITS } from "../../apis/limits.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { nearest } from "../../apis/suggest.ts";
import { stepsOf, type Include, type IncludedFile, type Script, type Step } from "./model.ts";
import type { Problems } from "./problems.ts";

type Files = ReadonlyMap<string, IncludedFile>;

export function checkIncludes(book: Script, files: Files, problems: Problems): void {
  for (const script of [book, ...files.values()]) {
    for (const step of stepsOf(script)) {
      const file = fileOf(step, files);
      if (!file) continue;
      problems.add(...missingParams(step, file, (name) => step.vars.has(name)));
      problems.warnings.push(...misspeltParams(step, file));
    }
  }
  const tooDeep = findTooDeep(book.steps, [], files, new Map());
  if (tooDeep) problems.add(tooDeep);
}

/** The file that a step includes, if its path is written out. */
function fileOf({ body }: Step, files: Files): IncludedFile | undefined {
  const isPlain = body.type === "include" && body.path.literal !== undefined;
  return isPlain ? files.get(body.candidates[0] ?? "") : undefined;
}

export function missingParams(
  step: Step,
  { path, params }: IncludedFile,
  isGiven: (name: string) => boolean,
): ProblemData[] {
  return (params?.required ?? [])
    .filter((name) => !isGiven(name))
    .map((name) => ({
      code: "InvalidValue",
      at: step.written.closest(["include"]).at,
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
  for (const step of steps.filter(({ when, loop }) => !when && !loop)) {
    const file = fileOf(step, files);
    if (file && (soundAtDepth.get(file.path) ?? -1) >= chain.length) continue;
    const deeper = file ? [...chain, file.path] : chain;
    if (deeper.length > LIMITS.includeDepth) return includedTooDeep(step as Step<Include>, deeper);

    const inner = file?.steps ?? (step.body.type === "steps" ? step.body.steps : []);
    const problem = findTooDeep(inner, deeper, files, soundAtDepth);
    if (problem) return problem;
    if (file) soundAtDepth.set(file.path, chain.length);
  }
  return undefined;
}

export function includedTooDeep(step: Step<Include>, chain: readonly string[]): ProblemData {
  const start = chain.slice(0, -1).lastIndexOf(chain.at(-1) ?? "");
  const circle = start === -1 ? "" : `, going round ${chain.slice(start).join(" -> ")}`;
  return {
    code: "LimitExceeded",
    at: step.body.path.at,
    message: `includes are nested more than ${LIMITS.includeDepth} deep${circle}`,
    remedy: start === -1 ? "Flatten them." : 'Break the circle, or end it with "when".',
  };
}
