import { Problem } from "../apis/problem.ts";
import { because, flag, matching, text } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims } from "../engine/module/index.ts";
import { Catalogue } from "./packaging/catalogue.ts";
import { chooseManager } from "./packaging/managers.ts";
import { ATTRIBUTE_PARAMETERS } from "./paths/attributes.ts";
import { APT_LINE, claimLine, entryOf } from "./repositories/apt-lines.ts";
import { claimParagraph } from "./repositories/apt-paragraph.ts";
import { repositoryFields } from "./repositories/fields.ts";
import { FILE_FACETS, type WholeWish } from "./system/files.ts";

/** Its error does not quote the value, which may hold a password. */
const entry = text()
  .refine(
    (line) => entryOf(line)?.isEnabled === true && !line.trim().includes("\n"),
    because(
      "it is not one entry of a sources.list",
      'Write it like "deb URL SUITE main", a PPA too.',
    ),
  )
  .transform((line) => entryOf(line)?.source ?? "");

export const aptSource = defineResource({
  name: "aptSource",
  summary: "One of apt's sources, written exactly as it is given.",
  example: `
    - aptSource: { line: "deb http://deb.debian.org/debian bookworm-backports main", file: backports }
    - aptSource:
        file: shop
        fields: { Types: deb, URIs: "https://example.com/debian", Suites: stable, Components: [main] }
  `,
  notes: [
    "This suits entries that hosts have already. For a new one prefer " +
      "[packageRepository](packageRepository.md), which checks its key.",
    "A `line` is looked for in all `.list` files, and enabled if it is a comment there. A file " +
      "goes with its last line.",
    "If `Signed-By` is a URL, it is fetched at every run and plan, trusted as far as its server " +
      "is, and kept as `/etc/apt/keyrings/FILE.asc` or `.gpg`.",
  ],
  givesWay: true,
  ...FILE_FACETS.file,
  facets: { ...FILE_FACETS, edit: APT_LINE },
  subject: ["file"],
  parameters: {
    line: entry.optional().describe("An entry for a `.list` file."),
    fields: repositoryFields().optional().describe("The fields of a `.sources` file, in order."),
    file: matching(/^[^\0\n]+$/, "a file's name", "Write it like backports.")
      .optional()
      .describe(
        "Its name in `sources.list.d`, with no ending. That of a `line` is made of its URL.",
      ),
    state: presence(),
    mode: ATTRIBUTE_PARAMETERS.mode,
    refresh: flag()
      .default(false)
      .describe("Refreshes the lists now if it changes anything, not when next needed."),
  },
  exclusive: [["line", "fields"]],
  needs: [{ anyOf: ["line", "file"] }, { anyOf: ["line", "fields"], state: "present" }],

  async claims({ line, fields, file, state, mode }, host): Promise<Claims<WholeWish>> {
    const isEnabled = state === "present";
    if (line !== undefined) return claimLine({ source: line, isEnabled }, { file, mode }, host);
    if (file === undefined || file.includes("/")) throw notAName();
    return claimParagraph({ file, mode }, (isEnabled && fields) || null, host);
  },

  action: {
    isAsked: ({ refresh }) => refresh,
    followsClaims: () => true,
    needsChange: true,
    isQuery: () => true,
    describe: () => "refresh the package lists",
    async perform(_, host) {
      const freshness = { cacheAgeMs: Infinity, isEssential: true };
      await new Catalogue(chooseManager({ manager: "apt" }), host, freshness).freshen();
      return { values: new Map() };
    },
  },
});

function notAName(): Problem {
  return new Problem({
    code: "InvalidValue",
    message: '"fields" need a "file" that is a name, and no path',
    remedy: "Write it like backports.",
  });
}
