// The one-line entries of apt's `.list` files.
import { resolve } from "node:path";
import type { Host } from "../../engine/module/index.ts";
import { readPlanned } from "../paths/kind.ts";
import { everythingUnder, locate } from "../paths/locate.ts";
import type { Mode } from "../paths/mode.ts";
import { claimEdit, editFacet, type FacetClaim } from "../system/files.ts";

export const SOURCES = "/etc/apt/sources.list.d";

interface Entry {
  /** With single spaces, and no comment. */
  source: string;
  isEnabled: boolean;
}

export function entryOf(line: string): Entry | undefined {
  const [, hash, source] = /^\s*(#?)\s*(deb(?:-src)?\s[^#]*)/.exec(line) ?? [];
  return source === undefined
    ? undefined
    : { source: source.trim().replace(/\s+/g, " "), isEnabled: !hash };
}

export const APT_LINE = editFacet<Entry>(
  (lines, { source, isEnabled }) => {
    const found = lines.find((text) => entryOf(text)?.source === source);
    const texts = lines.texts();
    const active = found.filter((index) => entryOf(texts[index] ?? "")?.isEnabled);
    const [first] = found;
    if (!isEnabled) lines.remove(active);
    else if (first === undefined) lines.insert(lines.length, source);
    else if (active.length === 0) lines.replace(first, texts[first]?.replace(/^\s*#\s*/, "") ?? "");
  },
  { goesWhenEmptied: true },
);

/** An entry stays in the file that has it, even as a comment. */
export function claimLine(
  edit: Entry,
  { file, mode }: { file?: string | undefined; mode?: Mode | undefined },
  host: Host,
): FacetClaim[] {
  const { source, isEnabled } = edit;
  const own = resolve(SOURCES, `${file ?? fileNameOf(source)}.list`);
  const listed = Array.from(everythingUnder(SOURCES, host), ([id]) => id);
  const paths = ["/etc/apt/sources.list", ...listed].filter((path) => path.endsWith(".list"));
  const holding = (isActive: boolean): string[] =>
    paths.filter((path) =>
      entriesIn(path, host).some((it) => it.source === source && it.isEnabled === isActive),
    );
  const part = `entry ${withoutCredentials(source)}`;
  if (!isEnabled) {
    const all = new Set([own, ...holding(true)]);
    return Array.from(all, (path) => claimEdit(path, { part, edit, adds: null }, host));
  }
  const [path = own] = [...holding(true), ...holding(false)];
  return [
    claimEdit(path, { part, edit, adds: source, mode: path === own ? mode : undefined }, host),
  ];
}

function entriesIn(path: string, host: Host): Entry[] {
  const state = readPlanned(locate(path, host, { follow: true }).id, host);
  const text = (state?.type === "file" && state.content?.toString()) || "";
  return text.split("\n").flatMap((line) => entryOf(line) ?? []);
}

function withoutCredentials(source: string): string {
  return source.replace(/:\/\/[^\s/@]+@/, "://");
}

function fileNameOf(source: string): string {
  const [, address = ""] = withoutCredentials(source)
    .replace(/\[.*?\]/g, "")
    .split(/ +/);
  return (
    address
      .replace(/\w+:\/\//g, "")
      .match(/[A-Za-z0-9]+/g)
      ?.join("_") ?? "source"
  );
}
