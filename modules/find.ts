import { join } from "node:path";
import { Problem } from "../apis/problem.ts";
import { duration, flag, oneOf, oneOrMany, text, wholeNumber } from "../apis/schema/fields.ts";
import { size, type Fields } from "../apis/schema/fields.ts";
import { mapFromPlain } from "../apis/values/plain.ts";
import { compilePattern, defineAction, globPattern } from "../engine/module/index.ts";
import { partlyKnown, pattern, refuseInDoubt, Unknowable } from "../engine/module/index.ts";
import type { Host } from "../engine/module/index.ts";
import { locateToChange } from "./paths/locate.ts";
import { wrongType } from "./paths/state.ts";
import { expandHome, userPath } from "./paths/user-paths.ts";
import { endOf } from "./queries/content.ts";
import { fieldsOf, Survey, unforeseenIn, type Entry } from "./queries/entry.ts";
import { ON_PLANNED_PATHS } from "./queries/notes.ts";
import { pacing } from "./queries/pace.ts";

const MOST_MATCHES = 100_000;

const PARAMETERS = {
  path: oneOrMany(userPath()).describe("The directories to look in."),
  name: oneOrMany(text()).optional().describe("Wildcards, one of which a name must fit."),
  exclude: oneOrMany(text())
    .optional()
    .describe("Wildcards for names to pass over, with all that is under them."),
  prune: flag()
    .default(true)
    .describe("With `false`, it still looks under directories that are excluded or hidden."),
  match: pattern().optional().describe("A regular expression to be found in a name."),
  contains: pattern()
    .optional()
    .describe("One to be found in a file, or the last 16 MiB of it. `^` and `$` match at lines."),
  type: oneOf("file", "directory", "link", "any").default("file").describe("What to list."),
  recursive: flag().default(false).describe("Looks in the directories below, too."),
  depth: wholeNumber(1)
    .optional()
    .describe("Looks this many levels deep, where 1 is `path` alone."),
  hidden: flag().default(false).describe("Includes names that start with a dot."),
  olderThan: duration().optional().describe("Only what was last modified longer ago than this."),
  newerThan: duration().optional().describe("Only what was modified more recently than this."),
  atLeast: size().optional().describe("Of files, only those of this size or more."),
  atMost: size().optional().describe("Of files, only those of this size or less."),
};

type Spec = Fields<typeof PARAMETERS>;

export const find = defineAction({
  name: "find",
  summary: "Lists the files in a directory that fit a description.",
  example: `
    - find: { path: /var/log/web, name: "*.gz", olderThan: 30d, recursive: true }
      register: old
    - file: { path: "{{ item }}", state: absent }
      loop: "{{ old.paths }}"
  `,
  notes: [
    "Links below `path` are never followed. A `path` that does not exist has no matches, and the " +
      "report says so. More than 100,000 matches fail the step.",
    ON_PLANNED_PATHS,
  ],
  result: {
    paths: "The path of each match, in order of name, and a directory before what is in it.",
    files: "Each match with its `path`, `size`, `mode`, `mtime` and so on, as `stat` has them.",
    matched: "How many there are.",
  },
  subject: ["path"],
  shorthand: "path",
  parameters: PARAMETERS,
  output: "paths",
  isQuery: () => true,
  describe: ({ path }) => `look in ${path.join(", ")}`,

  async perform(spec, host) {
    refuseInDoubt(host);
    const found = new Map<string, Entry>();
    const breathe = pacing("the search", host);
    const paths = await Promise.all(spec.path.map((it) => expandHome(it, host)));
    for (const [path, name, entry] of entriesUnder({ ...spec, path: paths }, host)) {
      if (fits(name, entry, spec, host)) found.set(path, entry);
      if (found.size > MOST_MATCHES) throw tooMany();
      await breathe();
    }
    const files = [];
    let unforeseen: string | undefined;
    for (const [path, entry] of found) {
      unforeseen ??= unforeseenIn(entry);
      files.push(partlyKnown(fieldsOf(path, entry), unforeseenIn(entry)));
      await breathe();
    }
    const values = mapFromPlain({ paths: [...found.keys()], matched: found.size });
    return { values: values.set("files", files), unforeseen };
  },
});

type Visit = [path: string, name: string, entry: Entry];

function* entriesUnder(spec: Spec, host: Host): Generator<Visit> {
  const survey = new Survey(host);
  function* walk(path: string, id: string, levels: number): Generator<Visit> {
    for (const name of survey.names(id)) {
      const isLeftOut = (name.startsWith(".") && !spec.hidden) || fitsAny(name, spec.exclude ?? []);
      if (isLeftOut && spec.prune) continue;
      const entry = survey.entry(join(id, name));
      if (!entry) continue;
      if (!isLeftOut) yield [join(path, name), name, entry];
      if (entry.type === "directory" && levels > 1) {
        yield* walk(join(path, name), entry.id, levels - 1);
      }
    }
  }

  for (const path of spec.path) {
    // What is found is often removed next, so a planted link must not lead the search astray.
    const { id, exists, nearest } = locateToChange(path, host, { follow: true });
    if (!exists) host.note(`there is no directory ${path}`);
    else if (nearest.state.type !== "directory") {
      throw wrongType(id, nearest.state, "directory", 'Name a directory, or use "stat".');
    } else yield* walk(path.includes("..") ? id : path, id, spec.depth ?? levelsOf(spec));
  }
}

function levelsOf({ recursive }: Spec): number {
  return recursive ? Infinity : 1;
}

function fitsAny(name: string, wildcards: string[]): boolean {
  return wildcards.some((it) => compilePattern(globPattern(it), { dotAll: true }).fullMatch(name));
}

function fits(name: string, entry: Entry, spec: Spec, host: Host): boolean {
  const { type, match, contains } = spec;
  if (type !== "any" && type !== entry.type) return false;
  if (spec.name && !fitsAny(name, spec.name)) return false;
  if (match !== undefined && !compilePattern(match).test(name)) return false;
  if (!isOfAge(entry, spec) || !isOfSize(entry, spec)) return false;
  if (contains === undefined) return true;
  const content = entry.type === "file" ? endOf(entry.id, host) : undefined;
  return content !== undefined && compilePattern(contains, { multiline: true }).test(content);
}

function isOfAge(entry: Entry, { olderThan, newerThan }: Spec): boolean {
  if (olderThan === undefined && newerThan === undefined) return true;
  if (!entry.stats) throw new Unknowable(unforeseenIn(entry));
  const age = Date.now() - entry.stats.mtimeMs;
  return age >= (olderThan ?? -Infinity) && age < (newerThan ?? Infinity);
}

function isOfSize(entry: Entry, { atLeast, atMost }: Spec): boolean {
  if (entry.type !== "file" || (atLeast === undefined && atMost === undefined)) return true;
  if (entry.size === undefined) throw new Unknowable(unforeseenIn(entry));
  return entry.size >= (atLeast ?? 0) && entry.size <= (atMost ?? Infinity);
}

function tooMany(): Problem {
  return new Problem({
    code: "LimitExceeded",
    message: `find has more than ${MOST_MATCHES} matches`,
    remedy: 'Narrow the search, or have a command such as "find" work on the files.',
  });
}
