import { join } from "node:path";
import { flag, text } from "../apis/schema/fields.ts";
import { compilePattern, defineResource, pattern, printable } from "../engine/module/index.ts";
import type { Host, ShippedFile } from "../engine/module/index.ts";
import { DIRECTORY } from "./paths/attributes.ts";
import { claimWay, FILE_PARAMETERS, MAKING_PARAMETERS, prepareEdit } from "./paths/editing.ts";
import { locateAsUser, locateToChange, reachOfPath, requireDirectory } from "./paths/locate.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_WRITING } from "./paths/notes.ts";
import { userPath } from "./paths/user-paths.ts";
import { readOriginal, WHOLE_FILE } from "./paths/whole-file.ts";
import { Survey } from "./queries/entry.ts";

type Fragment = Pick<ShippedFile, "path" | "content">;

const { path, mode, owner, group, validate, inPlace, backup } = FILE_PARAMETERS;

export const assemble = defineResource({
  name: "assemble",
  givesWay: true,
  summary: "A file that is joined from the files in a directory, in order of their names.",
  example: String.raw`
    - assemble: { path: /etc/web/all.conf, from: /etc/web/conf.d, match: '\.conf$' }
  `,
  notes: [
    "Each part starts on a new line. The parts are read at each run, and not in between.",
    ON_ATTRIBUTES,
    ON_WRITING,
    ON_LINKS,
  ],
  ...WHOLE_FILE,
  facets: { directory: DIRECTORY },
  subject: ["path"],
  parameters: {
    ...{ path, mode, owner, group, validate, inPlace, backup },
    from: userPath().optional().describe("A directory on the node."),
    source: text().optional().describe("A folder beside the manifest, or in `files/`."),
    match: pattern().optional().describe("A regular expression to be found in a part's name."),
    hidden: flag().default(false).describe("Includes names that start with a dot."),
    separator: printable().optional().describe("A line to put between the parts."),
    ...MAKING_PARAMETERS,
  },
  syntax: { source: "folder", validate: "words" },
  exclusive: [["from", "source"]],
  needs: [{ anyOf: ["from", "source"] }],
  reach: reachOfPath,

  async claims(spec, host, files) {
    const { from, source = "", match = "", hidden } = spec;
    const isWanted = (name: string): boolean =>
      !name.includes("/") && (hidden || !name.startsWith(".")) && compilePattern(match).test(name);
    const parts =
      from === undefined
        ? files.tree(source).filter((it) => isWanted(it.path))
        : await fragmentsIn(from, isWanted, host);
    const content = joined(parts, spec.separator);

    const place = await locateAsUser(spec.path, host);
    const { attributes, options } = await prepareEdit(spec, place, content.toString(), host);
    const claim = { id: place.id, part: "whole", wish: { content, attributes }, options };
    return [...claimWay(place, spec.parents), claim];
  },
});

async function fragmentsIn(
  path: string,
  isWanted: (name: string) => boolean,
  host: Host,
): Promise<Fragment[]> {
  const directory = await locateAsUser(path, host);
  requireDirectory(directory);
  const names = new Survey(host).names(directory.id).filter(isWanted);
  return names.flatMap((name) => {
    const place = locateToChange(join(directory.id, name), host, { follow: true });
    const isFile = place.exists && place.nearest.state.type === "file";
    return isFile ? [{ path: name, content: readOriginal(place, host).content }] : [];
  });
}

function joined(parts: Fragment[], separator = ""): Buffer {
  const between = separator === "" || separator.endsWith("\n") ? separator : `${separator}\n`;
  return Buffer.concat(
    parts.flatMap(({ content }, index) => {
      const previous = parts[index - 1]?.content;
      if (!previous) return [content];
      return [Buffer.from(previous.at(-1) === 0x0a ? between : `\n${between}`), content];
    }),
  );
}
