// What the modules that manage a part of a text file have in common.
import { because, flag, type Fields, type Schema } from "../../apis/schema/fields.ts";
import { compilePattern, pattern, printable } from "../../engine/module/index.ts";
import type { Claim, Host, Presence, Resource } from "../../engine/module/index.ts";
import type { AttributeWish } from "./attributes.ts";
import { asFile, contentOf, noFile, prepareEdit, wantFile } from "./editing.ts";
import type { FILE_PARAMETERS } from "./editing.ts";
import { Lines } from "./lines.ts";
import { locateToChange, reachOfPath, requireParent } from "./locate.ts";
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
}

export const PLACING_PARAMETERS = {
  after: pattern().optional().describe("If it is new, it goes after the last line that matches."),
  before: pattern().optional().describe("If it is new, it goes before the last that matches."),
  create: flag().default(false).describe("Makes the file if it does not exist."),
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

export async function claimEdit<Details extends object>(
  spec: Fields<typeof FILE_PARAMETERS> & { create?: boolean },
  host: Host,
  part: string,
  details: Details,
): Promise<Claim<Details & EditWish, WriteOptions>[]> {
  const { state, create } = spec;
  const place = locateToChange(spec.path, host, { follow: true });
  if (state === "present") requireParent(place);
  const written = Object.values(details)
    .flat()
    .filter((it) => typeof it === "string");
  const { attributes, options } = await prepareEdit(spec, place, written.join("\n"), host);
  return [{ id: place.id, part, wish: { ...details, state, create, attributes }, options }];
}

/** The file stays whatever the step's `state` is, so a link to it is always followed. */
export function reachOfEdit({ path }: { path?: string }, host: Host): Resource[] {
  return reachOfPath({ path }, host);
}

/** Makes a module's `want` from what it does to a file's lines. */
export function wantEdited<Wish extends EditWish>(
  edit: (lines: Lines, wish: Wish, path: string) => void,
): (wish: Wish, current: PathState | null, id: string) => FileState | null {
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
export function placeAmong(lines: Lines, { after, before }: Anchors): number {
  const anchor = after ?? before;
  const index = anchor === undefined ? undefined : lines.find(matches(anchor)).at(-1);
  return index === undefined ? lines.length : index + (after === undefined ? 0 : 1);
}

export function matches(source: string): (text: string) => boolean {
  const expression = compilePattern(source);
  return (text) => expression.test(text);
}
