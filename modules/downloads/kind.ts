// A file that is known by its checksum, so that it may be of any size.
import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import { MiB } from "../../apis/limits.ts";
import { syncFolder } from "../../apis/private-file.ts";
import type { Change, Host, ResourceKind } from "../../engine/module/index.ts";
import { digestsOf } from "../paths/digests.ts";
import { asFile } from "../paths/editing.ts";
import { requireEntitled } from "../paths/entitlement.ts";
import { PATH, plannedAt, readPlanned } from "../paths/kind.ts";
import { readPath, type Attributes, type FileState } from "../paths/state.ts";
import { writeContent } from "../paths/write-file.ts";
import { changing, writePath } from "../paths/write.ts";
import { ALGORITHMS } from "../../apis/checksum.ts";
import { fetchInto, type Origin } from "./fetch.ts";

export interface Download extends Attributes {
  /** A file on the host has one of each algorithm. One yet to come has the step's, or none. */
  checksums: string[];
  /** Held if it is small, so that a revert can put it back. */
  content: Buffer | null;
  /** Where one that is yet to come will be fetched from, fit to be shown. */
  url?: string;
}

export interface DownloadOptions extends Omit<Origin, "checksum"> {
  validate: string[] | undefined;
  backup?: boolean;
}

const LARGEST_HELD = 16 * MiB;

export const DOWNLOAD: ResourceKind<Download, DownloadOptions> = {
  name: "download",
  read,
  write,

  view(change) {
    const { id, before, after } = change;
    const { lines } = PATH.view({ id, before: asPath(before), after: asPath(after) });
    if (!after || !replacesContent(change)) return { lines };
    const [old, next] = [before?.checksums[0], after.checksums[0]];
    const fetching = after.url === undefined ? [] : [`download ${after.url}`];
    const checksums = `checksum of ${id}: ${old ? `${old} -> ` : ""}${next ?? "not checked"}`;
    return { lines: [...lines, ...fetching, checksums] };
  },

  foresee(change, _, host) {
    const { id, after } = change;
    const doubt = `depends on ${id}, which a plan does not download`;
    const kept = replacesContent(change) ? null : asFile(readPlanned(id, host), id);
    const content = kept ? { content: kept.content, doubt: kept.doubt } : { doubt };
    host.overlay(PATH).set(id, after && { ...asPath(after), ...content });
  },

  watched: (id) => [id],
  undo: {
    obstacle: (change) =>
      change.before && !change.before.content && replacesContent(change)
        ? "the file that it replaces is too large to keep"
        : undefined,

    merge(change, current) {
      const { before, after } = change;
      if (!current || !after) return current ? undefined : after ? null : before;
      const isReplaced = replacesContent(change);
      if (isReplaced && !isAsFetched(current, after)) return undefined;
      if (!before) return null;
      const back = (key: keyof Attributes): number =>
        current[key] === after[key] ? before[key] : current[key];
      const attributes = { mode: back("mode"), uid: back("uid"), gid: back("gid") };
      return { ...(isReplaced ? before : current), ...attributes };
    },

    async restore({ id, before }, host) {
      const now = await read(id, host);
      if (now ?? before) await write({ id, before: now, after: before }, host, undefined);
    },
  },
  isInert: true,
};

async function read(id: string, host: Host): Promise<Download | null> {
  const planned = plannedAt(id, host);
  const withContent = (): boolean => {
    const stats = lstatSync(id, { throwIfNoEntry: false });
    return stats !== undefined && stats.size <= LARGEST_HELD;
  };
  const found = planned === undefined ? readPath(id, { withContent: withContent() }) : planned;
  const file = asFile(found, id);
  if (!file) return null;
  const digests = await digestsOf(id, ALGORITHMS, host);
  const checksums = ALGORITHMS.map((algorithm, index) => `${algorithm}:${digests[index] ?? ""}`);
  const { mode, uid, gid, content } = file;
  return { mode, uid, gid, checksums, content };
}

async function write(
  change: Change<Download>,
  host: Host,
  options: DownloadOptions | undefined,
): Promise<void> {
  const { id, before, after } = change;
  const old = asPath(before);
  if (!after || !replacesContent(change)) {
    return writePath({ id, before: old, after: asPath(after) }, host, {});
  }
  const fetch = (descriptor: number): Promise<void> => {
    if (!options) throw new Error(`there is nothing to fill ${id} with`);
    return fetchInto(descriptor, { ...options, checksum: after.checksums[0] }, host);
  };
  const rewrite = { path: id, old, content: after.content ?? fetch, attributes: after };
  await changing(id, async () => {
    await requireEntitled(id, old ? "content" : "entry", host);
    const { validate, backup } = options ?? {};
    await writeContent(rewrite, host, after.content ? {} : { validate, backup });
    syncFolder(dirname(id));
  });
}

function replacesContent({ before, after }: Change<Download>): boolean {
  if (!before || !after) return true;
  return !isAsFetched(before, after) && !isAsFetched(after, before);
}

/** Without a checksum, tend cannot tell, and takes the file for its own. */
function isAsFetched(current: Download, { checksums }: Download): boolean {
  return checksums.every((it) => current.checksums.includes(it));
}

function asPath(download: Download): FileState;
function asPath(download: Download | null): FileState | null;
function asPath(download: Download | null): FileState | null {
  if (!download) return null;
  const { mode, uid, gid } = download;
  return { type: "file", mode, uid, gid, content: null };
}
