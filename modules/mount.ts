import { Problem } from "../apis/problem.ts";
import { because, flag, matching, oneOrMany, text, wholeNumber } from "../apis/schema/fields.ts";
import {
  absolutePath,
  defineResource,
  presence,
  type Claims,
  type Host,
} from "../engine/module/index.ts";
import { FSTAB_ENTRY, lineOf, normalPath } from "./mounts/fstab.ts";
import { MOUNT, wantMount } from "./mounts/kind.ts";
import { holdsPassword, liveOptions, splitOptions } from "./mounts/options.ts";
import { mountedAt, type Mounted } from "./mounts/table.ts";
import { locate, locateToChange } from "./paths/locate.ts";
import { claimEntry, FILE_FACETS } from "./system/files.ts";
import { ON_RECEIPTS } from "./system/receipts.ts";

const optionList = oneOrMany(text())
  .transform((items) => items.flatMap(splitOptions).map((option) => option.trim()))
  .refine(
    (options) => !holdsPassword(options),
    because("anyone on the host could read this password", 'Use "credentials=FILE" instead.'),
  );

export const mount = defineResource({
  name: "mount",
  summary: "A mounted file system, and its line in `/etc/fstab`.",
  example: `
    - mount: { path: /srv/data, source: LABEL=data, type: ext4, options: [noatime, nofail], pass: 2 }
    - mount: { path: /dev/shm, source: tmpfs, type: tmpfs, options: "nosuid,nodev,noexec" }
    - mount: { path: /srv/old, state: absent }
  `,
  notes: [
    "It is mounted before fstab is written, so a line that cannot be mounted never reaches a " +
      "boot. A missing mount point is made, and removed again with the mount if it is empty.",
    "Changed options are applied by a remount. A file system may keep an option of its own " +
      "that is merely left out, such as `size`, until it is next mounted. A changed `source` " +
      "is unmounted first, which fails while it is in use.",
    "A plan cannot see into a file system that is not mounted yet, so steps under it are " +
      "`unknown`. Revert and prune do not unmount a tmpfs that holds files. For swap, use `line`.",
    ON_RECEIPTS,
  ],
  kind: MOUNT,
  facets: { folder: FILE_FACETS.folder, entry: FSTAB_ENTRY },
  subject: ["path"],
  parameters: {
    path: absolutePath().describe("The mount point."),
    state: presence(),
    source: matching(/^[^\0]+$/, "a source", "Name a device, a share or a directory.")
      .optional()
      .describe("A device, `UUID=...`, `LABEL=...`, a share, or the directory to bind."),
    type: matching(/^\w[\w.,-]*$/, "a file system type", "Write it like ext4, or none to bind.")
      .optional()
      .describe("The type of file system. A bind mount has `none`."),
    options: optionList.optional().describe("Its options, as a list or with commas."),
    dump: wholeNumber(0, 9).default(0).describe("fstab's fifth field."),
    pass: wholeNumber(0, 9).default(0).describe("When fsck checks it at boot. 0 is never."),
    mounted: flag()
      .optional()
      .describe("Whether it is mounted now. The default is yes, or with `noauto` either way."),
    live: flag().default(true).describe("If false, only fstab is changed."),
    fstab: flag().default(true).describe("If false, fstab is left alone."),
  },
  syntax: { path: "path" },
  needs: [
    { anyOf: ["source"], state: "present" },
    { anyOf: ["type"], state: "present" },
  ],

  claims(spec, host): Claims<Mounted | null> {
    const { source = "", type = "", options = [], dump, pass } = spec;
    const path = normalPath(spec.path);
    const isPresent = spec.state === "present";
    const line = isPresent ? lineOf({ source, path, type, options, dump, pass }) : null;
    const lasting = spec.fstab ? claimEntry("/etc/fstab", { key: path, line }, host) : [];
    const isLeftAlone = isPresent && spec.mounted === undefined && options.includes("noauto");
    if (!spec.live || isLeftAlone) return lasting;

    // Looking at a mount point could hang, if its server is gone.
    const id = mountedAt(path) ? path : locateToChange(path, host, { follow: true }).id;
    const isMounted = isPresent && spec.mounted !== false;
    if (isMounted && !mountedAt(id)) requireSource(source, host);
    const wish = isMounted ? { source, type, options: liveOptions(options) } : null;
    return [{ id, part: "whole", wish }, ...lasting];
  },

  want: wantMount,
});

/** Of a tag or a share, only mounting it can tell. */
function requireSource(source: string, host: Host): void {
  if (!/^\/[^/]/.test(source) || locate(source, host, { follow: true }).exists) return;
  throw new Problem({
    code: "NotFound",
    message: `there is no ${source} to mount`,
    remedy: 'Correct "source", or add "live: false" to write only the line in fstab.',
  });
}
