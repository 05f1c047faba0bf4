import { dirname, join } from "node:path";
import { loadManifests, type Manifests } from "../apis/manifests/load.ts";
import { checkSpecs } from "../apis/manifests/spec.ts";
import type { TendObject } from "../apis/object.ts";
import { throwIfAny, type ProblemData } from "../apis/problem.ts";
import { showLinesFrom } from "./output/problems.ts";

export async function readManifests(paths: string[], namespace?: string): Promise<Manifests> {
  const manifests = await loadManifests(paths, namespace);
  showLinesFrom((file) => manifests.texts.get(file) ?? textOfCompanion(manifests, file));
  return manifests;
}

/** Throws all that can be found wrong with manifests offline, at once. */
export async function checkManifests(
  manifests: Manifests,
  { hasCluster }: { hasCluster: boolean },
): Promise<void> {
  const { checkObjects } = await import("../engine/check-objects.ts");
  const { MODULES } = await import("../modules/index.ts");
  const { objects, contents } = manifests;
  // A TaskBook as `tend get` printed it names files that only the cluster has, and checks.
  const isWhole = ({ files = {} }: TendObject): boolean =>
    Object.values(files).every((digest) => contents.has(digest));
  const problems = [
    ...manifests.problems,
    ...checkSpecs(objects),
    ...checkObjects(hasCluster ? objects.filter(isWhole) : objects, contents, MODULES),
  ];
  throwIfAny(inOrder(problems));
}

function textOfCompanion({ objects, contents }: Manifests, file: string): string | undefined {
  for (const { source, files = {} } of objects) {
    const folder = dirname(source?.file ?? ".");
    const [, digest] = Object.entries(files).find(([path]) => join(folder, path) === file) ?? [];
    if (digest !== undefined) return contents.get(digest)?.toString();
  }
  return undefined;
}

/** By file and line, each once: TaskBooks may share a faulty template. */
function inOrder(problems: ProblemData[]): ProblemData[] {
  const distinct = new Map(
    problems.map((problem) => [JSON.stringify([problem.at, problem.message]), problem]),
  );
  const nowhere = { file: "", line: 0, column: 0 };
  return [...distinct.values()].sort(({ at: a = nowhere }, { at: b = nowhere }) => {
    if (a.file !== b.file) return a.file < b.file ? -1 : 1;
    return a.line - b.line || a.column - b.column;
  });
}
