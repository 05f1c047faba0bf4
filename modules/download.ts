import { Problem } from "../apis/problem.ts";
import { duration, flag, oneOf, size } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claim } from "../engine/module/index.ts";
import { checksumOrList, nameIn } from "./downloads/checksums.ts";
import { wantedChecksum } from "./downloads/inquiry.ts";
import { DOWNLOAD, type DownloadOptions } from "./downloads/kind.ts";
import { ATTRIBUTE_PARAMETERS, wantAttributes, type AttributeWish } from "./paths/attributes.ts";
import { FILE_PARAMETERS, MAKING_PARAMETERS, prepareEdit } from "./paths/editing.ts";
import { locateAsUser, locateToRemove, reachOfPath, requireParent } from "./paths/locate.ts";
import { ON_ATTRIBUTES, ON_WRITING } from "./paths/notes.ts";
import { PATH_RESULT, pathResultOf } from "./paths/results.ts";
import { wrongType } from "./paths/state.ts";
import { expandHome, userPath } from "./paths/user-paths.ts";
import { destinationOf } from "./paths/whole-file.ts";
import { ON_REDIRECTS, WEB_PARAMETERS, webRequestOf } from "./web/parameters.ts";
import { shownUrl } from "./web/url.ts";

const DEFAULT_MAX_SIZE = 16 * 2 ** 30;
const DEFAULT_IDLE_MS = 60_000;

type Wish = {
  url: string;
  checksum: string | undefined;
  onlyIfMissing: boolean;
  attributes: AttributeWish;
} | null;

export const download = defineResource({
  name: "download",
  summary: "A file from the web, known by its checksum.",
  example: `
    - download:
        url: https://example.com/web/web-2.1.tar.gz
        path: /var/cache/web-2.1.tar.gz
        checksum: sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    - download: { url: "https://example.com/places.db", path: /srv/places.db, onlyIfMissing: true }
  `,
  notes: [
    "Nothing is fetched if the file has the checksum already, and never in a plan or in a check " +
      "for drift. A file with another checksum is replaced once all of the new one has come, and " +
      "is right. If there is no checksum to be had, say `onlyIfMissing`: then a new `url` alone " +
      "fetches nothing, and a revert or a prune cannot tell whether the file has been edited.",
    "With `refresh`, or the URL of a list as `checksum`, each run and plan asks the server what " +
      "the file should be. For `refresh` that means fetching it, and again if it has changed. " +
      "So it does for a checksum that starts with `sha384:`, `sha224:` or `md5:`, unless the file has that.",
    "A revert puts back a replaced file of up to 16 MiB. Give larger ones a version in their name.",
    ON_REDIRECTS,
    ON_ATTRIBUTES,
    ON_WRITING,
  ],
  kind: DOWNLOAD,
  result: PATH_RESULT,
  resultOf: pathResultOf,
  subject: ["path"],
  parameters: {
    path: userPath().describe("The file, with its name."),
    orDirectory: flag()
      .optional()
      .describe("If `path` is a directory, it goes into that, under the last name in `url`."),
    state: presence(),
    ...WEB_PARAMETERS,
    url: WEB_PARAMETERS.url.optional().describe("An HTTP or HTTPS URL."),
    checksum: checksumOrList()
      .optional()
      .describe(
        "Its SHA-256, SHA-512 or SHA-1 in hexadecimal, with or without `sha256:`. Or `sha256:` and the URL of a list of them.",
      ),
    refresh: oneOf("always", "ifNewer")
      .optional()
      .describe("Without a checksum, when to compare a file that exists with the server's."),
    onlyIfMissing: flag().default(false).describe("A file that exists keeps its content."),
    ...ATTRIBUTE_PARAMETERS,
    newMode: MAKING_PARAMETERS.newMode,
    validate: FILE_PARAMETERS.validate,
    backup: FILE_PARAMETERS.backup,
    maxSize: size().optional().describe("The most that it may hold. The default is 16Gi."),
    timeout: duration()
      .optional()
      .describe("How long the server may send nothing. The default is 1m."),
  },
  syntax: { path: "path", validate: "words" },
  needs: [
    { anyOf: ["url"], state: "present" },
    { anyOf: ["checksum", "onlyIfMissing", "refresh"], state: "present" },
  ],
  reach: reachOfPath,

  async claims(spec, host): Promise<Claim<Wish, DownloadOptions>[]> {
    const { url = "", refresh, validate, backup } = spec;
    if (spec.state === "absent") {
      const { id } = locateToRemove(await expandHome(spec.path, host), host);
      return [{ id, part: "whole", wish: null }];
    }
    if (spec.checksum === undefined && !spec.onlyIfMissing && !refresh) throw unchecked();
    const path = await destinationOf(spec.path, spec.orDirectory ? nameIn(url) : undefined, host);
    const place = await locateAsUser(path, host);
    requireParent(place);
    if (place.exists && place.nearest.state.type === "directory") {
      throw wrongType(place.id, place.nearest.state, "file", "Add the file's name to the path.");
    }

    const { attributes } = await prepareEdit({ ...spec, inPlace: false }, place, "", host);
    const request = {
      ...webRequestOf({ ...spec, url }, host),
      idleMs: spec.timeout ?? DEFAULT_IDLE_MS,
    };
    const maxSize = spec.maxSize ?? DEFAULT_MAX_SIZE;
    const options = { request, validate, maxSize, ...(backup && { backup }) };
    const question = { request, maxSize, refresh, checksum: spec.checksum };
    const checksum = await wantedChecksum(question, place, host);
    const onlyIfMissing = spec.onlyIfMissing || checksum === undefined;
    const wish = { url: shownUrl(url), checksum, onlyIfMissing, attributes };
    return [{ id: place.id, part: "whole", wish, options }];
  },

  want(wish: Wish, current) {
    if (!wish) return null;
    const { url, checksum, onlyIfMissing } = wish;
    const attributes = wantAttributes(wish.attributes, current, "file");
    const checksums = checksum === undefined ? [] : [checksum];
    const isRight = onlyIfMissing || checksums.every((it) => current?.checksums.includes(it));
    return current && isRight
      ? { ...current, ...attributes }
      : { ...attributes, checksums, content: null, url };
  },
});

function unchecked(): Problem {
  return new Problem({
    code: "InvalidValue",
    message: "without a checksum, tend cannot tell whether the file is right",
    remedy: 'Add "checksum", or "onlyIfMissing: true".',
  });
}
