// Gives the same cases to Ansible and to tend.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Problem } from "../../../apis/problem.ts";
import { decodeMap } from "../../../apis/values/codec.ts";
import {
  compileExpression,
  compileTemplate,
  type Context,
  isTruthy,
  toText,
} from "../../../engine/template/index.ts";
import { contextOf } from "../../engine/template/support.ts";
import { makeFolder, removeFolder } from "../../support/temporary.ts";
import { DIFFERENCES } from "./differences.ts";

export interface Case {
  use: "file" | "parameter" | "condition";
  source: string;
}

/** `data` is the list, map or boolean that a parameter yields, as Python prints it. */
export interface Result {
  text?: string;
  data?: string;
  error?: string;
  wroteAnchor?: boolean;
}

export interface Outcome extends Case {
  ansible: Result;
  tend: Result;
}

export interface Surroundings {
  /** JSON, in which `2.0` and large integers survive. */
  vars: string;
  files?: Record<string, string>;
}

const ORACLE = fileURLToPath(new URL("oracle.py", import.meta.url));

function askAnsible(cases: Case[], { vars, files = {} }: Surroundings): Result[] {
  const folder = makeFolder();
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    const output = execFileSync("/usr/bin/python3", [ORACLE], {
      input: `{"vars": ${vars}, "folder": ${JSON.stringify(folder)}, "cases": ${JSON.stringify(cases)}}`,
      env: { ...JSON.parse(vars).facts?.env, LC_ALL: "C.UTF-8", TZ: process.env.TZ, HOME: folder },
      cwd: folder,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 2 ** 28,
      timeout: 240_000,
    });
    // Lookups yield paths from the TaskBook's folder.
    return JSON.parse(output.replaceAll(`${folder}/`, ""));
  } finally {
    removeFolder(folder);
  }
}

function askTend({ use, source }: Case, context: Context): Result {
  const origin = { at: undefined, isFile: use === "file" };
  try {
    if (use === "file") return { text: compileTemplate(source, origin).render(context) };
    if (use === "condition") {
      return { text: toText(isTruthy(compileExpression(source, origin).evaluate(context))) };
    }
    const value = compileTemplate(source, origin).evaluate(context);
    const text = toText(value);
    const isData = Array.isArray(value) || value instanceof Map || typeof value === "boolean";
    return isData ? { text, data: text } : { text };
  } catch (error) {
    if (error instanceof Problem) return { error: error.message };
    throw new Error(`${source} throws what is no Problem`, { cause: error });
  }
}

export function tryBoth(cases: Case[], surroundings: Surroundings): Outcome[] {
  const context = contextOf(Object.fromEntries(decodeMap(surroundings.vars)), surroundings.files);
  return askAnsible(cases, surroundings).map((ansible, index) => ({
    ...cases[index]!,
    ansible,
    tend: askTend(cases[index]!, context),
  }));
}

/** The same bytes, or both fail. */
export function agrees({ ansible, tend }: Outcome) {
  return tend.text === ansible.text || (tend.data !== undefined && tend.data === ansible.data);
}

/** The disagreements that no deliberate difference explains, shortest first. */
export function unexplained(outcomes: Outcome[]) {
  return outcomes
    .filter((outcome) => !agrees(outcome))
    .filter((outcome) => !Object.values(DIFFERENCES).some(({ explains }) => explains(outcome)))
    .sort((a, b) => a.source.length - b.source.length);
}
