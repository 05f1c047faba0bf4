// What the modules that write a file's content have in common.
import { Problem } from "../../apis/problem.ts";
import { because, flag, type Fields } from "../../apis/schema/fields.ts";
import { absolutePath, commandLine, presence, Unknowable } from "../../engine/module/index.ts";
import type { Host } from "../../engine/module/index.ts";
import { ATTRIBUTE_PARAMETERS, initialOfFile, wantAttributes } from "./attributes.ts";
import { wishForAttributes, type AttributeWish } from "./attributes.ts";
import type { Place } from "./locate.ts";
import { wrongType, type FileState, type PathState, type WriteOptions } from "./state.ts";

export const FILE_PARAMETERS = {
  path: absolutePath().describe("The file. If it is a link, the file that the link leads to."),
  state: presence(),
  ...ATTRIBUTE_PARAMETERS,
  validate: commandLine()
    .refine(
      (words) => words.some((word) => word.includes("%s")),
      because("the command does not name the file", "Put %s where the file's name goes."),
    )
    .optional()
    .describe("A command that must accept the new content first. `%s` is the candidate file."),
  inPlace: flag()
    .default(false)
    .describe("Writes into the file, for a bind mount or a hard link. This is not atomic."),
};

export async function prepareEdit(
  spec: Fields<typeof FILE_PARAMETERS>,
  place: Place,
  written: string,
  host: Host,
): Promise<{ attributes: AttributeWish; options: WriteOptions }> {
  const attributes = await wishForAttributes(spec, initialOfFile(place, written, host), host);
  return { attributes, options: { validate: spec.validate, inPlace: spec.inPlace } };
}

export function asFile(current: PathState | null, id: string): FileState | null {
  if (current && current.type !== "file") throw wrongType(id, current, "file");
  return current;
}

/** Null for a file that is too large. */
export function contentOf(file: FileState): Buffer | null {
  if (file.doubt !== undefined) throw new Unknowable(file.doubt);
  return file.content;
}

export function noFile(path: string, remedy = "Make it in an earlier step."): Problem {
  return new Problem({ code: "NotFound", message: `there is no file ${path}`, remedy });
}

/** Returns `current` itself if nothing differs. */
export function wantFile(
  content: Buffer,
  wish: AttributeWish,
  current: FileState | null,
): FileState {
  const { mode, uid, gid } = wantAttributes(wish, current, "file");
  if (!current || !contentOf(current)?.equals(content))
    return { type: "file", mode, uid, gid, content };
  const isSame = mode === current.mode && uid === current.uid && gid === current.gid;
  return isSame ? current : { ...current, mode, uid, gid };
}
