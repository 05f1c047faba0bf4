// Checks the output as `tend check` does. What is refused is made to fail only where it is reached.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { loadManifests } from "../../../apis/manifests/load.ts";
import { readYamlFile } from "../../../apis/manifests/yaml.ts";
import { Problem, type Location, type ProblemData } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, type Value } from "../../../apis/values/value.ts";
import { examine } from "../../manifests.ts";
import type { Project } from "../place.ts";
import type { Container, Slot } from "../remarks.ts";
import { failingTemplate, isTemplate } from "../templates/index.ts";
import type { OutputFile } from "./output.ts";
import { contentOf, writeOutput } from "./writing.ts";

const MOST_ROUNDS = 50;

type Mending = () => void;

/** `imported` is the playbook or the role. */
export async function makeSound(project: Project, imported: string): Promise<void> {
  for (let round = 1; ; round++) {
    const problems = await problemsOf(project);
    const [first] = problems;
    if (!first) return;
    // Each is found before any is made, since a mending moves the lines below it.
    const mendings = new Map(problems.flatMap((problem) => mendingOf(problem, project)));
    if (mendings.size === 0 || round === MOST_ROUNDS) {
      throw beyondMending(
        first,
        originOf(first, project) ?? { file: imported, line: 1, column: 1 },
      );
    }
    for (const mend of mendings.values()) mend();
  }
}

/** Their files are named as in the output. */
async function problemsOf({ importing }: Project): Promise<ProblemData[]> {
  const folder = mkdtempSync(join(tmpdir(), "tend-import-"));
  try {
    writeOutput(importing.output, folder);
    const { problems } = await examine(await loadManifests([folder]), { hasCluster: true });
    return problems.map(({ at, message, ...problem }) => ({
      ...problem,
      message: message.replaceAll(`${folder}/`, ""),
      at: at && { ...at, file: relative(folder, at.file) },
    }));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** With what it mends, so that two problems of one step mend it once. */
function mendingOf({ at, message }: ProblemData, project: Project): [unknown, Mending][] {
  const { output, report } = project.importing;
  const file = output.files.get(at?.file ?? "");
  if (!at || !file) return [];
  if (file.type === "bytes") {
    const mend = (): void => {
      report.note("gap", { ...at, file: file.from ?? at.file }, message);
      const original = file.content.toString().replaceAll("#}", "# }");
      file.content = Buffer.from(`${failingTemplate(message)}\n{#\n${original}#}\n`);
    };
    return [[file, mend]];
  }

  const path = pathTo(file, at.line);
  for (const [container] of path.toReversed()) {
    const retreat = isMap(container) ? project.retreats.get(container) : undefined;
    if (retreat) return [[container, () => retreat(message)]];
  }
  const [container, slot] = path.at(-1) ?? [];
  if (!container || slot === undefined || !isTemplate(partOf(container, slot))) return [];
  const mend = (): void => {
    const source = project.sources.get(at.file);
    report.note(
      "gap",
      source === undefined ? undefined : { ...at, file: source },
      `${at.file}: ${message}`,
    );
    if (isMap(container)) container.set(String(slot), failingTemplate(message));
    else container[Number(slot)] = failingTemplate(message);
  };
  return [[`${at.file}:${at.line}`, mend]];
}

/** The lists and maps around what is printed on a line, the outermost first. */
function pathTo(file: OutputFile & { type: "yaml" }, line: number): [Container, Slot][] {
  const startsBy = (it: Sourced): boolean => ((it.keyAt ?? it.at)?.line ?? Infinity) <= line;
  const { documents } = readYamlFile(contentOf(file).toString(), "");
  const index = documents.findLastIndex(startsBy);
  const path: [Container, Slot][] = [];
  let [printed, value] = [documents[index], file.documents[index]];
  while (printed && (Array.isArray(value) || isMap(value))) {
    const parts: [Slot, Sourced][] = isMap(value)
      ? printed.entries()
      : [...printed.items().entries()];
    const [slot, part] = parts.findLast(([, it]) => startsBy(it)) ?? [];
    if (slot === undefined) break;
    path.push([value, slot]);
    [printed, value] = [part, partOf(value, slot)];
  }
  return path;
}

function partOf(container: Container, slot: Slot): Value | undefined {
  return isMap(container) ? container.get(String(slot)) : container[Number(slot)];
}

/** Where the nearest thing around a problem of the output was written for Ansible. */
function originOf({ at }: ProblemData, project: Project): Location | undefined {
  const file = project.importing.output.files.get(at?.file ?? "");
  if (!at || file?.type !== "yaml") return undefined;
  const origins = pathTo(file, at.line).map(([container]) => project.origins.get(container));
  return origins.findLast(Boolean);
}

function beyondMending({ at, message, remedy }: ProblemData, origin: Location): Problem {
  return new Problem({
    code: "Refused",
    at: origin,
    message: `nothing was written, since tend would refuse ${at?.file ?? "the output"}: ${message}`,
    remedy,
  });
}
