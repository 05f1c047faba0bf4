// Finds the steps that include from a Repository. This runs in the reader's thread.
import { REPOSITORY_INCLUDE } from "../../apis/manifests/repository-includes.ts";
import type { RepositoryInclude } from "../../apis/manifests/repository-includes.ts";
import { decodeText } from "../../apis/manifests/text.ts";
import { readYamlFile } from "../../apis/manifests/yaml.ts";
import { Problem, type Location } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { Sourced, type Source } from "../../apis/values/source.ts";

const STEP_LISTS = ["steps", "rescue", "always", "handlers", "rollout", "verify"];

export interface Search {
  spec?: string;
  source?: Source;
  /** By the names that problems give them. */
  files: [name: string, content: Uint8Array][];
}

export type FoundInclude = RepositoryInclude & { at: Location | undefined };

/** What is damaged or misshapen is passed over, and left for the checker to report. */
export function searchIncludes({ spec, source, files }: Search): FoundInclude[] {
  const own = spec === undefined ? [] : [new Sourced(decodeMap(spec), source)];
  return [...own, ...files.flatMap(documentsIn)].flatMap(includesIn);
}

function documentsIn([name, content]: Search["files"][number]): Sourced[] {
  try {
    return readYamlFile(decodeText(Buffer.from(content), name), name).documents;
  } catch (error) {
    if (error instanceof Problem) return [];
    throw error;
  }
}

function includesIn(part: Sourced): FoundInclude[] {
  const written = part.get("include");
  const include = written && REPOSITORY_INCLUDE.safeParse(written.value).data;
  const inner = [...part.items(), ...STEP_LISTS.flatMap((key) => part.get(key) ?? [])];
  return [...(include ? [{ ...include, at: written.at }] : []), ...inner.flatMap(includesIn)];
}
