// What the modules that manage a part of a text file have in common.
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../apis/problem.ts";
import { because, flag, type Fields, type Schema } from "../../apis/schema/fields.ts";
import { compilePattern, pattern, printable, Unknowable } from "../../engine/module/index.ts";
import type { Claims, Host, Presence, Resource } from "../../engine/module/index.ts";
import type { AttributeWish } from "./attributes.ts";
import { asFile, claimWay, contentOf, noFile, prepareEdit, wantFile } from "./editing.ts";
import { MAKING_PARAMETERS, type FILE_PARAMETERS } from "./editing.ts";
import { readPlanned } from "./kind.ts";
import { Lines } from "./lines.ts";
import { locateAsUser, reachOfPath } from "./locate.ts";
import type { FileState, PathState, WriteOptions } from "./state.ts";

export interface EditWish {
  state: Presence;
  /** Undefined where the module has no such parameter. */
  create: boolean | undefined;
  attributes: AttributeWish;
}

export interface Anchors {
  after: string | undefined;
  before: string | undefined;
  atStart?: boolean;
  /** Set by `only`: whether the first line that an anchor finds counts, and not the last. */
  isFirst?: boolean;
}

export const PLACING_PARAMETERS = {
  after: pattern().optional().describe("If it is new, it goes after the last line that matches."),
  before: pattern().optional().describe("If it is new, it goes before the last that matches."),
  atStart: flag().optional().describe("If it is new, it goes at the start of the file."),
  create: flag().default(false).describe("Makes the file if it does not exist."),
  ...MAKING_PARAMETERS,
};

/** YAML's block scalars end in a newline, which is no part of the line. */
export function oneLine(): Schema<string> {
  return printable()
    .transform((text) => text.replace(/[\r\n]+$/, ""))
    .refine(
      (text) => !/[\r\n\0]/.test(text),
      because("this is more than one line of text", 'Use a step for each line, or a "loop".'),
    );
}

export function filled(schema: Schema<string>): Schema<string> {
  return schema.refine(
    (source) => source !== "",
    because("an empty pattern matches every line", "Fill it in."),
  );
}

export const FORCE = flag()
  .optional()
  .describe("Makes a change that the next run would make again. That is not repaired as drift.");

type Want<Wish> = (wish: Wish, current: PathState | null, id: string) => FileState | null;

/** `unsure` is the module's `want`, if this edit may not settle. */
export async function claimEdit<Details extends object>(
  spec: Fields<typeof FILE_PARAMETERS> & { create?: boolean; parents?: boolean },
  host: Host,
  part: string,
  details: Details,
  unsure?: Want<Details & EditWish>,
): Promise<Claims<Details & EditWish, WriteOptions>> {
  const { state, create } = spec;
  const place = await locateAsUser(spec.path, host);
  const way = state === "present" ? claimWay(place, create && spec.parents) : [];
  const written = Object.values(details)
    .flat()
    .filter((it) => typeof it === "string");
  const { attributes, options } = await prepareEdit(spec, place, written.join("\n"), host);
  const { id } = place;
  const wish = { ...details, state, create, attributes };
  const isOneOff = unsure && !settles((it) => unsure(wish, it, id), readPlanned(id, host));
  return [...way, { id, part, wish, options, ...(isOneOff && { isOneOff }) }];
}

/** An edit that fails says so at its turn. */
function settles(
  edit: (state: PathState | null) => PathState | null,
  now: PathState | null,
): boolean {
  try {
    const once = edit(now);
    return isDeepStrictEqual(edit(once), once);
  } catch (error) {
    if (error instanceof Problem || error instanceof Unknowable) return true;
    throw error;
  }
}

/** The file stays whatever the step's `state` is, so a link to it is always followed. */
export function reachOfEdit({ path }: { path?: string }, host: Host): Resource[] {
  return reachOfPath({ path }, host);
}

/** Makes a module's `want` from what it does to a file's lines. */
export function wantEdited<Wish extends EditWish>(
  edit: (lines: Lines, wish: Wish, path: string) => void,
): Want<Wish> {
  return (wish, current, id) => {
    const file = asFile(current, id);
    if (!file && wish.state === "absent") return null;
    if (!file && wish.create === undefined) throw noFile(id);
    if (!file && !wish.create) {
      throw noFile(id, 'Add "create: true", or make the file in an earlier step.');
    }
    const lines = new Lines(file ? contentOf(file) : Buffer.alloc(0), id);
    edit(lines, wish, id);
    return wantFile(lines.toBuffer(), wish.attributes, file);
  };
}

/** Where something new goes: at the end, unless an anchor finds it a place. */
export function placeAmong(lines: Lines, { after, before, atStart, isFirst }: Anchors): number {
  if (atStart) return 0;
  const anchor = after ?? before;
  const index =
    anchor === undefined
      ? undefined
      : lines.find(matches(anchor, isFirst !== undefined)).at(isFirst ? 0 : -1);
  return index === undefined ? lines.length : index + (after === undefined ? 0 : 1);
}

export type Test = (text: string, newline: string) => boolean;

export function matches(source: string, seesNewline = false): Test {
  const expression = compilePattern(source);
  return (text, newline) => expression.test(seesNewline ? text + newline : text);
}
