// What the modules that manage all of a file want of it.
import { basename, join } from "node:path";
import { Problem } from "../../apis/problem.ts";
import type { Facet, Host } from "../../engine/module/index.ts";
import { wantAttributes, wantDirectory, type AttributeWish } from "./attributes.ts";
import { asFile, contentOf, noFile, wantFile } from "./editing.ts";
import { PATH, readPlanned } from "./kind.ts";
import { locateAsUser, type Place } from "./locate.ts";
import { wrongType, type PathState, type WriteOptions } from "./state.ts";

export interface FileWish {
  /** Undefined if only the attributes are managed. */
  content: Buffer | undefined;
  attributes: AttributeWish;
  onlyIfMissing?: boolean;
  leavesExisting?: boolean;
  replacesLink?: boolean;
  takesDirectory?: boolean;
}

export const WHOLE_FILE: Facet<PathState, FileWish | null, WriteOptions> = {
  kind: PATH,
  want(wish, current, id) {
    if (!wish) {
      if (current?.type !== "directory") return null;
      throw wrongType(id, current, "file", 'Remove it with a "directory" step.');
    }
    const { content, attributes, onlyIfMissing } = wish;
    if (current && wish.leavesExisting) return current;
    if (current?.type === "directory" && wish.takesDirectory) {
      return wantDirectory(attributes, current, id);
    }
    const isLinkInTheWay = current?.type === "link" && wish.replacesLink;
    if (isLinkInTheWay && onlyIfMissing) return current;

    const file = isLinkInTheWay ? null : asFile(current, id);
    if (content && !(file && onlyIfMissing)) return wantFile(content, attributes, file);
    if (file) return { ...file, ...wantAttributes(attributes, file, "file") };
    throw noFile(id, 'Give it "content", or make it in an earlier step.');
  },
};

/** As with cp, a path that is a directory, or ends in "/", gets the original's name added. */
export async function destinationOf(
  path: string,
  original: string | undefined,
  host: Host,
): Promise<string> {
  if (original === undefined) return path;
  const { exists, nearest } = await locateAsUser(path, host, { follow: true });
  const isDirectory = path.endsWith("/") || (exists && nearest.state.type === "directory");
  return isDirectory ? join(path, basename(original)) : path;
}

export interface Original {
  content: Buffer;
  mode: number;
}

export function readOriginal({ id }: Pick<Place, "id">, host: Host): Original {
  const original = asFile(readPlanned(id, host), id);
  if (!original) throw noFile(id);
  const content = contentOf(original);
  if (content) return { content, mode: original.mode };
  throw tooMuchToCopy(id);
}

export function tooMuchToCopy(path: string): Problem {
  return new Problem({
    code: "LimitExceeded",
    message: `${path} holds more than 64 MiB`,
    remedy: 'Copy it with cp, in a "command" that has "creates".',
  });
}
