// What the modules that write a file's content have in common.
import { Problem } from "../../apis/problem.ts";
import { because, flag, type Fields } from "../../apis/schema/fields.ts";
import { commandLine, presence, Unknowable } from "../../engine/module/index.ts";
import type { Claim, Host } from "../../engine/module/index.ts";
import { ATTRIBUTE_PARAMETERS, claimParents, initialOfFile, wantAttributes } from "./attributes.ts";
import { wishForAttributes, type AttributeWish } from "./attributes.ts";
import { containerOf, requireParent, type Place } from "./locate.ts";
import { applyMode, mode } from "./mode.ts";
import { wrongType, type FileState, type PathState, type WriteOptions } from "./state.ts";
import { userPath } from "./user-paths.ts";

export const FILE_PARAMETERS = {
  path: userPath().describe("The file. If it is a link, the file that the link leads to."),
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
  backup: flag()
    .optional()
    .describe("Keeps the old content beside it, as `NAME.NUMBER.DATE@TIME~`, for you to remove."),
};

/** Those of a module that may make the file. */
export const MAKING_PARAMETERS = {
  newMode: mode().optional().describe("The permissions that a new file starts with."),
  parents: flag().optional().describe("Makes the directories above it that are missing."),
};

type EditSpec = Omit<Fields<typeof FILE_PARAMETERS>, "state"> &
  Partial<Fields<typeof MAKING_PARAMETERS>>;

export async function prepareEdit(
  spec: EditSpec,
  place: Place,
  written: string,
  host: Host,
): Promise<{ attributes: AttributeWish; options: WriteOptions }> {
  const { validate, inPlace, backup, newMode } = spec;
  const initial = initialOfFile(place, written, host);
  const isNew = !place.exists || place.nearest.state.type !== "file";
  if (isNew && newMode !== undefined) initial.mode = applyMode(newMode, initial.mode, false);
  const attributes = await wishForAttributes(spec, initial, host);
  return { attributes, options: { validate, inPlace, ...(backup && { backup }) } };
}

/** For a module's facet `directory`: the missing parents, which are an error unless it `makes` them. */
export function claimWay(
  place: Place,
  makes: boolean | undefined,
  asked?: Omit<AttributeWish, "initial">,
): (Claim & { facet: string })[] {
  if (!makes) requireParent(place);
  else if (!place.exists) containerOf(place);
  return claimParents(place, asked).map((claim) => ({ ...claim, facet: "directory" }));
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
