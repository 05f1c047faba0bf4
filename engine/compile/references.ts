// Which files a path in a step may turn out to name.
import { isYamlName } from "../../apis/manifests/places.ts";
import { withinHome } from "../../apis/manifests/roles.ts";
import { Wildcard } from "../../apis/manifests/wildcards.ts";
import { hasCode, Problem, type ProblemData } from "../../apis/problem.ts";
import type { Read } from "../job.ts";
import { FOLDERS, type FileUse } from "./compilation.ts";
import type { BookFiles } from "./files.ts";
import { filesMatching } from "./matching.ts";

interface Naming {
  use: FileUse;
  path: string;
  isTemplate: boolean;
}

export interface Meant {
  found: string;
  /** Whether little says that the file is meant, so that its faults only warn. */
  isGuess: boolean;
}

/** Which roles will be around an included file is not known before the run, so any may be. */
export function filesMeant(files: BookFiles, naming: Naming, reads: Set<Read>): Meant[] {
  const lookIn = (where: BookFiles): Meant[] =>
    naming.isTemplate ? anyFile(where, naming, reads) : oneFile(where, naming, reads);
  try {
    return lookIn(files);
  } catch (error) {
    if (!hasCode(error, "MissingFile")) throw error;
    const meant = otherRoles(files).flatMap((role) => {
      try {
        return lookIn(files.within({ roots: [role] }));
      } catch (other) {
        if (other instanceof Problem) return [];
        throw other;
      }
    });
    if (meant.length === 0) throw error;
    return meant.map(({ found }) => ({ found, isGuess: true }));
  }
}

/** The same files, and last those of any role that may be around the steps that see them. */
export function withOtherRoles(files: BookFiles): BookFiles {
  const { roots, beside } = files.outlook;
  return files.within({ roots: [...roots, ...otherRoles(files)], beside });
}

function otherRoles(files: BookFiles): string[] {
  const { roots, beside } = files.outlook;
  return beside === undefined ? [] : files.roles.filter((role) => !roots.includes(role));
}

function oneFile(files: BookFiles, { use, path }: Naming, reads: Set<Read>): Meant[] {
  const all =
    use === "loadVars"
      ? files.variableFiles(path, reads)
      : [files.require(path, FOLDERS[use], reads)];
  return all.map((found) => ({ found, isGuess: false }));
}

function anyFile(files: BookFiles, { use, path }: Naming, reads: Set<Read>): Meant[] {
  const folder = FOLDERS[use];
  const { isVague, prefix } = new Wildcard(path);
  const matching = filesMatching(files, path, folder, reads);
  if (use === "loadVars" && !isVague && !isYamlName(path)) {
    matching.push(...filesMatching(files, `${path.replace(/\/$/, "")}/{{ file }}`, folder, reads));
  }
  if (matching.length === 0 && !isVague) {
    throw new Problem({
      code: "MissingFile",
      message: `no file ${files.whereabouts(folder)} can match "${path}"`,
      remedy: `Create one in ${folder}/, or correct the path.`,
    });
  }
  const needsYaml = use === "include" || use === "loadVars";
  return (isVague && needsYaml ? matching.filter(isYamlName) : matching).map((found) => {
    // Beside the manifest, `{{ name }}.yaml` also matches files that are for other things.
    const isStray = prefix === "" && !withinHome(found).startsWith(`${folder}/`);
    return { found, isGuess: isVague || isStray };
  });
}

/** Warns of a file beside the manifest that has the name of one in a companion folder. */
export function hidingOf(
  files: BookFiles,
  use: FileUse,
  path: string,
  found: string,
): ProblemData | undefined {
  const [hidden] = files.hiddenBy(found, path, FOLDERS[use]);
  if (hidden === undefined) return undefined;
  const message = `this names the ${path} beside the manifest, not ${hidden}`;
  return { code: "Conflict", message, remedy: "Rename one of them." };
}
