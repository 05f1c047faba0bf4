import { dirname } from "node:path";
import { loadManifests, type Manifests } from "../apis/manifests/load.ts";
import { shownPathOf } from "../apis/manifests/places.ts";
import { checkSpecs } from "../apis/manifests/check-specs.ts";
import { decodeText } from "../apis/manifests/text.ts";
import type { TendObject } from "../apis/object.ts";
import { inOrder, throwIfAny, type ProblemData } from "../apis/problem.ts";
import type { Findings } from "../engine/check.ts";
import type { TagSelection } from "../engine/job.ts";
import { reportWarnings, showLinesFrom } from "./output/problems.ts";

export async function readManifests(paths: string[], namespace?: string): Promise<Manifests> {
  const manifests = await loadManifests(paths, namespace);
  showLinesFrom((file) => manifests.texts.get(file) ?? textOfCompanion(manifests, file));
  return manifests;
}

/** All that can be found wrong with manifests offline. `unfetched` counts what only a cluster can include. */
export async function examine(
  manifests: Manifests,
  { hasCluster }: { hasCluster: boolean },
): Promise<Findings & { unfetched: number }> {
  const { checkObjects } = await import("../engine/check.ts");
  const { MODULES } = await import("../modules/index.ts");
  const { objects, contents } = manifests;
  const checked = hasCluster ? objects.filter((object) => isWhole(object, manifests)) : objects;
  const { problems, warnings } = checkObjects(checked, contents, MODULES);
  const isForCluster = ({ code }: ProblemData): boolean => hasCluster && code === "Unfetched";
  const found = problems.filter((problem) => !isForCluster(problem));
  return {
    unfetched: problems.length - found.length,
    problems: inOrder([...manifests.problems, ...checkSpecs(objects), ...found]),
    warnings: inOrder(warnings),
  };
}

/** Throws every problem at once, or else prints the warnings. */
export async function checkManifests(
  manifests: Manifests,
  options: { hasCluster: boolean },
): Promise<void> {
  const { problems, warnings } = await examine(manifests, options);
  throwIfAny(problems);
  if (!options.hasCluster) reportWarnings(warnings);
}

export async function refuseUnknownTags(
  manifests: Manifests,
  selection: TagSelection,
): Promise<void> {
  const taskBooks = manifests.objects.filter(({ kind }) => kind === "TaskBook");
  if (!taskBooks.every((taskBook) => isWhole(taskBook, manifests))) return;
  const { unknownTags } = await import("../engine/check-tags.ts");
  const { MODULES } = await import("../modules/index.ts");
  const { submittedTaskBook } = await import("../engine/from-objects.ts");
  const books = taskBooks.map((object) => submittedTaskBook(object, manifests.contents));
  throwIfAny(unknownTags(selection, books, MODULES));
}

/** A TaskBook as `tend get` printed it names files that only the cluster has, and checks. */
function isWhole({ files = {} }: TendObject, { contents }: Manifests): boolean {
  return Object.values(files).every((digest) => contents.has(digest));
}

function textOfCompanion({ objects, contents }: Manifests, file: string): string | undefined {
  for (const { source, files = {} } of objects) {
    const folder = dirname(source?.file ?? ".");
    const [, digest] =
      Object.entries(files).find(([path]) => shownPathOf(path, folder) === file) ?? [];
    if (digest !== undefined) return textIn(contents.get(digest), file);
  }
  return undefined;
}

function textIn(content: Buffer | undefined, file: string): string | undefined {
  try {
    return content && decodeText(content, file);
  } catch {
    return content?.toString();
  }
}
