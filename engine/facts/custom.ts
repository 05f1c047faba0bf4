// The operator's own facts: `facts.local.NAME` is what the file NAME.fact holds or prints.
import { lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { LIMITS } from "../../apis/limits.ts";
import { decodeText } from "../../apis/manifests/text.ts";
import { asProblem, systemCodeOf, type Problem } from "../../apis/problem.ts";
import type { Value } from "../../apis/values/value.ts";
import { onDemand } from "../not-yet.ts";
import { LazyMap } from "../template/contract.ts";
import { Probe, type ProbeOptions } from "./probe.ts";
import { firstOpenToOthers } from "./trust.ts";

const DEFAULT_FOLDER = "/etc/tend/facts.d";
const FACT_FILE = /^([^.].*)\.(?:fact|json|ya?ml)$/;
const EXECUTABLE = 0o100;

export function customFacts(given: string | undefined, options: ProbeOptions): LazyMap {
  const folder = resolve(given ?? (process.env["TEND_FACTS_DIR"] || DEFAULT_FOLDER));
  const readers = new Map<string, () => Value>();
  for (const [name, paths] of filesByFact(folder, new Probe("local", options))) {
    readers.set(
      name,
      onDemand(() => gather(paths, new Probe(`local.${name}`, options))),
    );
  }
  return new LazyMap(
    () => readers.keys(),
    (name) => readers.get(name)?.(),
  );
}

function filesByFact(folder: string, probe: Probe): Map<string, string[]> {
  const files = new Map<string, string[]>();
  try {
    for (const file of readdirSync(folder).sort()) {
      const [, name] = FACT_FILE.exec(file) ?? [];
      if (name !== undefined) files.set(name, [...(files.get(name) ?? []), resolve(folder, file)]);
    }
  } catch (error) {
    if (systemCodeOf(error) !== "ENOENT") throw asFailure(error, probe);
  }
  return files;
}

async function gather([path = "", other]: string[], probe: Probe): Promise<Value> {
  if (other !== undefined) {
    throw probe.failure(`both ${path} and ${other} give it`, "Remove or rename one.");
  }
  // A link may lead into a hung mount, so a process tries it first.
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) {
    await probe.run(["stat", "-L", path]);
  }
  const text = isProgram(path, probe) ? await outputOf(path, probe) : undefined;
  const { parseFact } = await import("./custom-formats.ts");
  try {
    return parseFact(text ?? decodeText(readFileSync(path), path), path);
  } catch (error) {
    throw asFailure(error, probe, text !== undefined);
  }
}

function isProgram(path: string, probe: Probe): boolean {
  let stats;
  try {
    stats = statSync(path);
  } catch (error) {
    throw asFailure(error, probe);
  }
  if (!stats.isFile()) throw probe.failure(`${path} is not a file`, "Remove it from the folder.");
  if (path.endsWith(".fact") && (stats.mode & EXECUTABLE) !== 0) return true;
  if (stats.size <= LIMITS.manifestBytes) return false;
  throw probe.failure(`${path} holds more than 16 MiB`, "Split it.");
}

async function outputOf(program: string, probe: Probe): Promise<string> {
  const open = process.geteuid?.() === 0 ? firstOpenToOthers(program) : undefined;
  if (open !== undefined) {
    const reason = `${program} is not run, since a user other than root could have changed ${open}`;
    const remedy = `Check what it holds, then: chown -h root ${open} && chmod go-w ${open}`;
    throw probe.failure(reason, remedy, "Denied");
  }
  return probe.output([program], { isCustom: true });
}

/** The place is a file on this node, where the reader of the message may not be. */
function asFailure(error: unknown, probe: Probe, isOutput = false): Problem {
  const { message, remedy, at } = asProblem(error);
  if (!at) return probe.failure(message, remedy);
  const place = isOutput
    ? `line ${at.line} of what ${at.file} printed`
    : `${at.file}:${at.line}:${at.column}`;
  return probe.failure(`${place}: ${message}`, remedy);
}
