// Claims on the files that make a setting last. A module that makes them lists `FILE_FACETS`.
import type { Claim, Facet, Host } from "../../engine/module/index.ts";
import { claimParents, initialOfFile, wantDirectory } from "../paths/attributes.ts";
import type { AttributeWish } from "../paths/attributes.ts";
import { asFile, wantFile } from "../paths/editing.ts";
import { PATH } from "../paths/kind.ts";
import { Lines } from "../paths/lines.ts";
import { locateToChange, requireParent, type Place } from "../paths/locate.ts";
import type { Mode } from "../paths/mode.ts";
import { wrongType, type PathState } from "../paths/state.ts";

export type FacetClaim = Claim & { facet: string };
export type WholeWish = { content: Buffer; attributes: AttributeWish } | null;
export type LinkWish = { target: string; uid: number } | null;

/** One line of a file that others write in too. A null line is one that must not be there. */
export interface EntryWish {
  key: string;
  line: string | null;
  attributes: AttributeWish;
}

const WHOLE_FILE: Facet<PathState, WholeWish> = {
  kind: PATH,
  want(wish, current, id) {
    const file = asFile(current, id);
    return wish && wantFile(wish.content, wish.attributes, file);
  },
};

const FOLDER: Facet<PathState, AttributeWish> = { kind: PATH, want: wantDirectory };

const LINK: Facet<PathState, LinkWish> = {
  kind: PATH,
  want(wish, current, id) {
    if (current && current.type !== "link") throw wrongType(id, current, "link");
    return current && current.target === wish?.target ? current : wish && { type: "link", ...wish };
  },
};

export const FILE_FACETS = { file: WHOLE_FILE, folder: FOLDER, link: LINK };

/** Keeps one line for each key. `meaningOf` gives the same text for lines that say the same. */
export function entryFacet(
  keyOf: (line: string) => string | undefined,
  meaningOf: (line: string) => string,
): Facet<PathState, EntryWish> {
  return {
    kind: PATH,
    want({ key, line, attributes }, current, id) {
      const file = asFile(current, id);
      if (!file && line === null) return null;
      const lines = new Lines(file ? file.content : Buffer.alloc(0), id);
      const found = lines.find((text) => keyOf(text) === key);
      if (line !== null) {
        const last = found.pop();
        const alike = lines.find((text) => meaningOf(text) === meaningOf(line));
        if (last === undefined) lines.insert(lines.length, line);
        else if (!alike.includes(last)) lines.replace(last, line);
      }
      lines.remove(found);
      return wantFile(lines.toBuffer(), attributes, file);
    },
  };
}

export interface EditWish<Edit> {
  edit: Edit;
  attributes: AttributeWish;
}

/** Edits a file's lines as `apply` says. No file is made to stay empty. */
export function editFacet<Edit>(
  apply: (lines: Lines, edit: Edit) => void,
  { goesWhenEmptied = false } = {},
): Facet<PathState, EditWish<Edit>> {
  return {
    kind: PATH,
    want({ edit, attributes }, current, id) {
      const file = asFile(current, id);
      const lines = new Lines(file ? file.content : Buffer.alloc(0), id);
      const isBlank = (): boolean => lines.texts().every((text) => text.trim() === "");
      const wasBlank = isBlank();
      apply(lines, edit);
      if (isBlank() && (!file || (goesWhenEmptied && !wasBlank))) return null;
      return wantFile(lines.toBuffer(), attributes, file);
    },
  };
}

/** For a module that has an `editFacet` under the name `edit`. `adds` is the text that it writes. */
export function claimEdit(
  path: string,
  { part, edit, adds, mode }: { part: string; edit: unknown; adds: string | null; mode?: Mode },
  host: Host,
): FacetClaim {
  const place = locateToChange(path, host, { follow: true });
  if (adds !== null) requireParent(place);
  const attributes = { mode, initial: initialOfFile(place, adds ?? "", host) };
  return { facet: "edit", id: place.id, part, wish: { edit, attributes } };
}

export function claimFolders(place: Place): FacetClaim[] {
  if (place.missing.length === 0) return [];
  return claimParents(place).map((claim) => ({ ...claim, facet: "folder" }));
}

/** The text of a file that is all tend's, in a format where `#` starts a comment. */
export function managedText(lines: string[]): string {
  return ["# Managed by tend.", ...lines].join("\n").trimEnd() + "\n";
}

/** A null text is a file that must not exist. */
export function claimFile(
  path: string,
  text: string | Buffer | null,
  host: Host,
  required: Partial<AttributeWish> = {},
): FacetClaim[] {
  const place = locateToChange(path, host, { follow: text !== null });
  const claim = { facet: "file", id: place.id, part: "whole" };
  if (text === null) return [{ ...claim, wish: null }];
  const attributes = { ...required, initial: initialOfFile(place, text.toString(), host) };
  return [...claimFolders(place), { ...claim, wish: { content: Buffer.from(text), attributes } }];
}

export function claimLink(path: string, target: string | null, host: Host): FacetClaim[] {
  const place = locateToChange(path, host, { follow: false });
  const claim = { facet: "link", id: place.id, part: "whole" };
  if (target === null) return [{ ...claim, wish: null }];
  return [...claimFolders(place), { ...claim, wish: { target, uid: process.geteuid?.() ?? 0 } }];
}

/** For a module that has an `entryFacet` under the name `entry`. */
export function claimEntry(
  path: string,
  { key, line }: Pick<EntryWish, "key" | "line">,
  host: Host,
): FacetClaim[] {
  const place = locateToChange(path, host, { follow: true });
  const wish = { key, line, attributes: { initial: initialOfFile(place, line ?? "", host) } };
  const claim = { facet: "entry", id: place.id, part: `entry ${key}`, wish };
  return line === null ? [claim] : [...claimFolders(place), claim];
}
