import { hasCode } from "../apis/problem.ts";
import { flag, oneOf } from "../apis/schema/fields.ts";
import type { ValueMap } from "../apis/values/value.ts";
import { defineAction, partlyKnown } from "../engine/module/index.ts";
import { refuseInDoubt, type Host } from "../engine/module/index.ts";
import { digestOfFile } from "./paths/digests.ts";
import { locate } from "./paths/locate.ts";
import { expandHome, userPath } from "./paths/user-paths.ts";
import { accessTo, fieldsOf, Survey, unforeseenIn } from "./queries/entry.ts";
import { ON_PLANNED_PATHS } from "./queries/notes.ts";

export const stat = defineAction({
  name: "stat",
  summary: "Finds out whether a path exists, and what is there.",
  example: `
    - stat: /etc/web/web.conf
      register: config
    - log: "Its mode is {{ config.mode }}"
      when: config.exists
    - stat: { path: /usr/local/bin/web, follow: true, checksum: sha256 }
      register: program
  `,
  notes: ["If there is nothing at the path, `exists` is the only field.", ON_PLANNED_PATHS],
  result: {
    exists: "Whether there is anything at the path.",
    isreg: "Whether it is a file. Likewise `isdir`, `islnk`, `ischr`, `isblk`, `isfifo`, `issock`.",
    mode: "Its mode, such as `0644`. Each bit has a field too: `rusr` to `xoth`, `isuid`, `isgid`, `sticky`.",
    pw_name: "Its owner, whose number is `uid`.",
    gr_name: "Its group, whose number is `gid`.",
    size: "In bytes.",
    mtime: "When it was modified, in seconds since 1970. Likewise `atime` and `ctime`.",
    inode: "Its inode's number. See also `dev` and `nlink`.",
    readable: "Whether tend may read it. Likewise `writeable` and `executable`.",
    lnk_target: "What a link holds.",
    lnk_source: "Where a link leads in the end.",
    checksum: "A file's digest in hexadecimal, if it was asked for.",
    stat: "All of these again, where Ansible has them.",
  },
  subject: ["path"],
  shorthand: "path",
  parameters: {
    path: userPath().describe("The path."),
    follow: flag().default(false).describe("Describes what a link leads to, not the link."),
    checksum: oneOf("sha256", "sha512", "sha1", "md5")
      .optional()
      .describe("Also works out this digest of a file."),
  },
  isQuery: () => true,
  describe: ({ path }) => `look at ${path}`,

  async perform({ path: written, follow, checksum }, host) {
    refuseInDoubt(host);
    const path = await expandHome(written, host);
    const { id, exists } = locate(path, host, { follow });
    const entry = exists ? new Survey(host).entry(id) : null;
    const fields: ValueMap = new Map([["exists", entry !== null]]);
    if (!entry) return { values: new Map(fields).set("stat", fields) };

    for (const [name, value] of [...fieldsOf(path, entry), ...accessTo(entry)]) {
      fields.set(name, value);
    }
    if (entry.type === "link") fields.set("lnk_source", endOfLink(id, host));
    if (entry.type === "file" && checksum) {
      fields.set("checksum", await digestOfFile(id, host, checksum));
    }
    const unforeseen = unforeseenIn(entry);
    return { values: new Map(fields).set("stat", partlyKnown(fields, unforeseen)), unforeseen };
  },
});

/** A link that leads in a circle has no end but itself. */
function endOfLink(id: string, host: Host): string {
  try {
    return locate(id, host, { follow: true }).id;
  } catch (error) {
    if (hasCode(error, "Environment")) return id;
    throw error;
  }
}
