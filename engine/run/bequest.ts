// `keep`: the variables that a TaskBook leaves on a node for those that come `after` it.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { asProblem, Problem, type ProblemData } from "../../apis/problem.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { Problems } from "../compile/problems.ts";
import { compileVariables, type Variable } from "../compile/value.ts";
import { FORMAT, journalFolder, unknownFormat } from "../journal/folder.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import { LazyMap, OMIT } from "../template/contract.ts";
import { constant, failing, Scope } from "./scope.ts";
import type { RunState } from "./state.ts";

export interface Bequest {
  /** The text of a map of values. */
  values: string;
  /** The same for what `loadVars` gave, which is still to be worked out when it is read. */
  templates: string;
  problems: [name: string, problem: ProblemData][];
  /** In a plan, what is known only in part or not at all. It is never stored. */
  doubtful: [name: string, variable: Variable][];
  /** The secrets within all that. */
  learned: string[];
  declared: string[];
}

/** Does the work of a step, and notes each variable that it gives a value. */
export async function keeping<Result>(
  { globals, kept }: RunState,
  work: () => Promise<Result>,
): Promise<Result> {
  const before = new Map(globals.assigned);
  const result = await work();
  for (const [name, variable] of globals.assigned) {
    if (before.get(name) !== variable) kept.set(name, variable);
  }
  return result;
}

export async function bequestOf(run: RunState): Promise<Bequest | undefined> {
  if (run.kept.size === 0) return undefined;
  const values: ValueMap = new Map();
  const templates: ValueMap = new Map();
  const problems: Bequest["problems"] = [];
  const doubtful: Bequest["doubtful"] = [];
  const workOut = async (name: string, variable: Variable): Promise<void> => {
    try {
      const data = await whenReady(() => variable.evaluate(new Scope(run.globals)));
      if (data instanceof LazyMap) doubtful.push([name, constant(data)]);
      else if (data !== OMIT) values.set(name, data);
    } catch (error) {
      if (error instanceof Unknowable) doubtful.push([name, failing(error)]);
      else problems.push([name, run.secrets.maskFields(asProblem(error).toData())]);
    }
  };
  for (const [name, variable] of run.kept) {
    if (variable.written === undefined) await workOut(name, variable);
    else templates.set(name, variable.written);
  }
  return {
    values: encodeValue(values),
    templates: encodeValue(templates),
    problems,
    doubtful: run.job.isPlan ? doubtful : [],
    learned: run.secrets.within([values, templates], "learned"),
    declared: run.secrets.within(values, "declared"),
  };
}

/** Before the first step, as if one had set them. */
export function inherit(bequest: Bequest, { globals, secrets, secretReader }: RunState): void {
  const values = decodeMap(bequest.values);
  const templates = compileVariables(new Sourced(decodeMap(bequest.templates)), new Problems());
  secrets.learn(bequest.learned);
  secrets.declare(bequest.declared);
  secretReader.recognise(values);

  const { assigned } = globals;
  for (const [name, value] of values) assigned.set(name, constant(value));
  for (const [name, variable] of [...templates, ...bequest.doubtful]) assigned.set(name, variable);
  for (const [name, problem] of bequest.problems) assigned.set(name, failing(new Problem(problem)));
}

export function readBequest(stateFolder: string, taskBook: string): Bequest | undefined {
  const path = pathOf(stateFolder, taskBook);
  if (!existsSync(path)) return undefined;
  const stored = JSON.parse(readFileSync(path, "utf8")) as { format: unknown; bequest: Bequest };
  if (stored.format !== FORMAT) throw unknownFormat(path, stored.format);
  return stored.bequest;
}

export function writeBequest(
  stateFolder: string,
  taskBook: string,
  bequest: Bequest | undefined,
): void {
  const path = pathOf(stateFolder, taskBook);
  if (bequest) writePrivateFile(path, JSON.stringify({ format: FORMAT, bequest }));
  else if (existsSync(path)) rmSync(path);
}

function pathOf(stateFolder: string, taskBook: string): string {
  return join(journalFolder(stateFolder), "bequests", `${digestOf(taskBook)}.json`);
}
