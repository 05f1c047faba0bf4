// apt refuses to do anything at all while two entries name one repository with different keys.
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { readPlanned } from "../paths/kind.ts";
import { everythingUnder, locate } from "../paths/locate.ts";
import type { RepositorySpec } from "./parameters.ts";

const FOLDER = "/etc/apt/sources.list.d";

export function refuseTwin(
  { url = "", suite = [] }: RepositorySpec,
  own: string,
  host: Host,
): void {
  const wanted = pairs([url], suite);
  const listed = Array.from(everythingUnder(FOLDER, host), ([id]) => id);
  for (const path of ["/etc/apt/sources.list", ...listed].filter((it) => it !== own)) {
    if (!entriesIn(path, host).some((entry) => wanted.includes(entry))) continue;
    throw new Problem({
      code: "Conflict",
      message: `${path} names this repository already, and apt stops working if two entries disagree`,
      remedy: 'Remove that entry in an earlier "file" or "line" step.',
    });
  }
}

function entriesIn(path: string, host: Host): string[] {
  if (!/\.(list|sources)$/.test(path)) return [];
  const state = readPlanned(locate(path, host, { follow: true }).id, host);
  const text = (state?.type === "file" && state.content?.toString()) || "";
  if (path.endsWith(".sources")) return text.split(/\n\s*\n/).flatMap(entriesOfParagraph);
  const lines = text.matchAll(/^[ \t]*deb(?:-src)?\s+(?:\[.*?\]\s+)?(\S+)\s+(\S+)/gm);
  return Array.from(lines).flatMap(([, url = "", suite = ""]) => pairs([url], [suite]));
}

function entriesOfParagraph(paragraph: string): string[] {
  const wordsOf = (field: string): string[] =>
    new RegExp(`^${field}:(.*)`, "im").exec(paragraph)?.[1]?.match(/\S+/g) ?? [];
  return wordsOf("Enabled")[0] === "no" ? [] : pairs(wordsOf("URIs"), wordsOf("Suites"));
}

/** apt tells repositories apart by neither their scheme nor their credentials. */
function pairs(urls: string[], suites: string[]): string[] {
  const places = urls.map((url) => url.replace(/^[^:]*:\/*(?:[^/]*@)?|\/+$/g, ""));
  return places.flatMap((place) => suites.map((suite) => `${place} ${suite}`));
}
