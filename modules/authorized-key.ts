import { dirname, join } from "node:path";
import { Problem } from "../apis/problem.ts";
import { flag, matching, oneOrMany } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, presence } from "../engine/module/index.ts";
import type { Claims, Host } from "../engine/module/index.ts";
import { nameOrId } from "./accounts/fields.ts";
import { keysOrUrl, obtainKeys } from "./accounts/given-keys.ts";
import { findUser, localAccount, outsideEntry } from "./accounts/lookup.ts";
import { ensureKey, fingerprintOf, isRemark } from "./accounts/public-keys.ts";
import { OPTIONS, splitKeyLine, type KeyLine } from "./accounts/public-keys.ts";
import { initialAttributes, type AttributeWish } from "./paths/attributes.ts";
import { asFile, wantFile } from "./paths/editing.ts";
import { PATH } from "./paths/kind.ts";
import { Lines } from "./paths/lines.ts";
import { locate, requireParent, type Place } from "./paths/locate.ts";
import { parseMode } from "./paths/mode.ts";
import { FILE_FACETS } from "./system/files.ts";

type Wish =
  | { type: "present"; line: KeyLine; attributes: AttributeWish }
  | { type: "absent"; key: string }
  | { type: "no others"; keys: string[] };

const KEY_FILE = ".ssh/authorized_keys";
/** sshd ignores the keys if others may write to their file or its folder. */
const CLOSED = parseMode("go-w");

export const authorizedKey = defineResource({
  name: "authorizedKey",
  summary: "The SSH keys with which one may log in as a user.",
  example: `
    - authorizedKey: { user: deploy, key: "{{ admin_keys }}", exclusive: true }
    - authorizedKey:
        user: backup
        key: "{{ backup_key }}"
        options: [restrict, 'command="/usr/local/bin/backup"']
  `,
  notes: [
    "A key is known by its key material, whatever its comment. It gets exactly the options " +
      "given, and keeps its comment if it is given none.",
    "`exclusive` speaks of one step, so give that step all the keys instead of a `loop`.",
    "A new `~/.ssh` is 0700 and a new file 0600, both the user's. If others may write to " +
      "either, which sshd refuses, that is taken away. With `path`, the directory must exist, " +
      "and a new file outside the home is root's and 0644.",
    "A URL is fetched at every run and plan, and whoever controls it can log in.",
    "No link is followed unless it belongs to root or to tend's own user.",
  ],
  kind: PATH,
  facets: { folder: FILE_FACETS.folder },
  subject: ["user"],
  parameters: {
    user: nameOrId.describe("The user to log in as."),
    key: oneOrMany(keysOrUrl).describe("Public keys, as a list or one on each line, or their URL."),
    state: presence(),
    options: oneOrMany(matching(OPTIONS, "an sshd option", 'Write it like from="10.0.0.0/8".'))
      .optional()
      .describe("sshd's options for these keys, instead of those written before each."),
    comment: matching(/^[^\0\r\n]*$/, "one line", "Leave out the line break.")
      .optional()
      .describe("A comment for these keys, instead of the one written after each."),
    exclusive: flag().default(false).describe("Removes all other keys from the file."),
    path: absolutePath().optional().describe("The file, if not `~/.ssh/authorized_keys`."),
    ownFile: flag()
      .default(false)
      .describe("A new file at `path` is the user's and 0600, anywhere."),
    ownFolder: flag().default(false).describe("Makes the folder of `path`, as it would `~/.ssh`."),
  },

  async claims(spec, host): Promise<Claims<Wish>> {
    const given = await Promise.all(spec.key.map((it) => obtainKeys(it, host)));
    const lines = given.flat().map((line) => ({
      ...line,
      options: spec.options?.join(",") ?? line.options,
      comment: spec.comment?.trim() ?? line.comment,
    }));
    if (spec.state === "absent") return claimAbsence(lines, spec, host);

    const { uid, gid, home } = await findUser(spec.user, host);
    const path = spec.path ?? join(home, KEY_FILE);
    const place = locateTrusted(path, host);
    const { id } = place;
    const claims: Claims<Wish> = [];
    if (spec.path !== undefined && !spec.ownFolder) requireParent(place);
    else if (lines.length > 0) {
      const folder = locateTrusted(dirname(path), host);
      requireParent(folder);
      const wish = { mode: CLOSED, initial: { mode: 0o700, uid, gid } };
      claims.push({ facet: "folder", id: folder.id, part: "folder of keys", wish });
    }
    const isOwn = spec.ownFile || path.startsWith(join(home, "/"));
    const initial = isOwn ? { mode: 0o600, uid, gid } : initialAttributes(place, "file");
    const attributes = { mode: CLOSED, initial };
    for (const line of lines) {
      claims.push({ id, part: partOf(line), wish: { type: "present", line, attributes } });
    }
    if (spec.exclusive) {
      const keys = lines.map(({ key }) => key);
      claims.push({ id, part: "other keys", wish: { type: "no others", keys } });
    }
    return claims;
  },

  want(wish: Wish, current, id) {
    const file = asFile(current, id);
    const lines = new Lines(file ? file.content : Buffer.alloc(0), id);
    if (wish.type === "present") {
      ensureKey(lines, wish.line);
      return wantFile(lines.toBuffer(), wish.attributes, file);
    }
    const isUnwanted = (text: string): boolean => {
      const key = splitKeyLine(text)?.key ?? "";
      return wish.type === "absent" ? key === wish.key : !wish.keys.includes(key);
    };
    lines.remove(lines.find((text) => !isRemark(text) && isUnwanted(text)));
    return file && wantFile(lines.toBuffer(), { initial: file }, file);
  },
});

function partOf(line: KeyLine): string {
  return `key ${fingerprintOf(line)}`;
}

/** A user who is gone, perhaps by the next step of the last run, has no keys left to remove. */
async function claimAbsence(
  lines: KeyLine[],
  { user, path }: { user: string; path?: string | undefined },
  host: Host,
): Promise<Claims<Wish>> {
  const isGone = !localAccount("passwd", user, host) && !(await outsideEntry("passwd", user, host));
  if (isGone && path === undefined) {
    host.note(`there is no user "${user}"`);
    return [];
  }
  const { id } = locateTrusted(path ?? join((await findUser(user, host)).home, KEY_FILE), host);
  return lines.map((line) => ({ id, part: partOf(line), wish: { type: "absent", key: line.key } }));
}

function locateTrusted(path: string, host: Host): Place {
  const place = locate(path, host, { follow: true });
  const planted = place.links.find(({ uid }) => uid !== 0 && uid !== process.geteuid?.());
  if (!planted) return place;
  throw new Problem({
    code: "Refused",
    message: `${planted.id} is a link that does not belong to root, so no key is written through it`,
    remedy: 'Remove the link, or name the real file in "path".',
  });
}
