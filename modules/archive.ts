import { basename } from "node:path";
import { Problem } from "../apis/problem.ts";
import { flag, matching, size, text, wholeNumber } from "../apis/schema/fields.ts";
import { defineResource, presence } from "../engine/module/index.ts";
import type { Claims, Host } from "../engine/module/index.ts";
import type { Source } from "./archives/entry.ts";
import { fetchedSource } from "./archives/fetched.ts";
import { ARCHIVES, without } from "./archives/kind.ts";
import { loadReceipts } from "./archives/receipt.ts";
import { listingFor, recipeOf, summaryOf, type Summary } from "./archives/recipe.ts";
import { survey, type Unpacking } from "./archives/survey.ts";
import { ATTRIBUTE_PARAMETERS, claimDirectory, DIRECTORY } from "./paths/attributes.ts";
import { initialAttributes, wishForAttributes } from "./paths/attributes.ts";
import { asFile, contentOf } from "./paths/editing.ts";
import { plannedAt } from "./paths/kind.ts";
import { locateAsUser, reachOfPath, requireExact } from "./paths/locate.ts";
import { memberPaths } from "./paths/members.ts";
import { mode } from "./paths/mode.ts";
import { userPath } from "./paths/user-paths.ts";
import { WEB_PARAMETERS } from "./web/parameters.ts";
import { proxyFor } from "./web/proxies.ts";
import { parseWebUrl, shownUrl } from "./web/url.ts";

const DEFAULT_MAX_SIZE = 8 * 2 ** 30;
const IDLE_MS = 60_000;

const onNode = matching(
  /^([/~]|https?:\/\/)[^\0]*$/,
  "an absolute path or a URL",
  'For a file beside the manifest, use "source".',
  { also: [] },
);

interface Wish {
  name: string;
  summary: Summary | null;
}

export const archive = defineResource({
  name: "archive",
  summary: "A directory that holds what is in a tar or zip file.",
  example: `
    - archive: { path: /opt/web-2.1, from: /var/cache/web-2.1.tar.gz, strip: 1, keep: [web.conf] }
    - link: { path: /opt/web, target: web-2.1 }
    - archive: { path: /srv/www, source: site.zip, owner: www-data, exclude: [README.md] }
  `,
  notes: [
    "A tar file may be compressed with gzip, or with xz, zstd or bzip2 if the node has that " +
      "program. The directory is made if it is missing, and other files in it are left alone.",
    "All of the archive is checked first. It is refused if a name or a link leads out of the " +
      "directory, if it holds a device, a pipe or a sparse file, or has over 500,000 entries. " +
      "Nothing is written through a link, and no file is replaced until all are ready.",
    "The archive's owners and set-id bits are ignored, and nothing is made writable by others " +
      "unless `mode` or `fileMode` says so. What was there keeps its owner and mode. Hard links " +
      "become copies. With `trusted`, what it writes has the owners and whole mode that the " +
      "archive gives, as with tar, and links may lead anywhere.",
    "A URL in `from` is fetched once, unchecked, into `fetched/` in the state folder, which holds " +
      "the 20 that were last used. For a checksum or credentials, use a `download` step.",
    "tend notes what it unpacked in `archives/` in its state folder. Later runs restore what is " +
      "missing or altered, so leave the archive in place, and list in `keep` what other steps or " +
      "people edit. If the archive changes, files that it no longer has are removed. One with " +
      "another name is another archive, and the files of the first stay until it is pruned.",
    "Revert, prune and `state: absent` remove what the archive added, unless it has been altered. " +
      "Files that it replaced are not kept, so unpack each version into a directory of its own.",
    "In a plan, later steps that touch what it would unpack are `unknown`.",
  ],
  kind: ARCHIVES,
  facets: { directory: DIRECTORY },
  subject: ["path"],
  parameters: {
    path: userPath().describe("The directory to unpack into."),
    state: presence(),
    from: onNode.optional().describe("An archive on the node, as `download` leaves it, or a URL."),
    validateCerts: WEB_PARAMETERS.validateCerts,
    source: text().optional().describe("An archive beside the manifest, or in `files/`."),
    strip: wholeNumber(0, 100).default(0).describe("How many leading directories to leave out."),
    include: memberPaths().optional().describe("The only paths to unpack, as `strip` leaves them."),
    exclude: memberPaths().optional().describe("Paths not to unpack."),
    keep: memberPaths().optional().describe("Paths that are unpacked only if they are missing."),
    ...ATTRIBUTE_PARAMETERS,
    mode: mode().optional().describe("The permissions of its directories."),
    fileMode: mode().optional().describe("Those of its files. A program stays executable."),
    programs: flag().default(true).describe("With `false`, `fileMode` is a program's mode too."),
    trusted: flag().optional().describe("Takes the archive's owners, modes and links as they are."),
    maxSize: size().optional().describe("The most that it may unpack to. The default is 8Gi."),
  },
  syntax: { path: "path", source: "file" },
  exclusive: [["from", "source"]],
  needs: [{ anyOf: ["from", "source"] }],
  reach: reachOfPath,

  async claims(spec, host, files): Promise<Claims<Wish, Unpacking>> {
    const { from, source: shipped = "", strip, include, exclude = [], keep = [], fileMode } = spec;
    const name = from !== undefined && parseWebUrl(from) ? shownUrl(from) : (from ?? shipped);
    if (spec.state === "absent") requireExact(spec.path, "remove");
    const place = await locateAsUser(spec.path, host);
    const claim = { id: place.id, part: `archive ${name}` };
    if (spec.state === "absent") return [{ ...claim, wish: { name, summary: null } }];

    const top = await wishForAttributes(spec, initialAttributes(place, "directory"), host);
    const directory = claimDirectory(place, top);
    const maxSize = spec.maxSize ?? DEFAULT_MAX_SIZE;
    const options: Unpacking = {
      source:
        from === undefined
          ? { name, content: files.read(name) }
          : await sourceAt(from, { validateCerts: spec.validateCerts, maxSize }, host),
      asked: { mode: top.mode, fileMode, uid: top.uid, gid: top.gid },
      ...{ maxSize, strip, include, exclude, keep, maker: place.maker },
      ...{ isTrusted: spec.trusted, ignoresPrograms: !spec.programs },
    };
    const summary = await summarise(place.id, options, host);
    return [...directory, { ...claim, wish: { name, summary }, options }];
  },

  want({ name, summary }: Wish, current) {
    if (!summary) return without(current, name);
    const now = current?.[name];
    return {
      ...current,
      [name]: { ...(now?.recipe === summary.recipe ? now : summary), damaged: [] },
    };
  },
});

async function sourceAt(
  name: string,
  { validateCerts, maxSize }: { validateCerts: boolean; maxSize: number },
  host: Host,
): Promise<Source> {
  if (parseWebUrl(name)) {
    const request = { url: name, proxy: proxyFor(name, host), validateCerts, idleMs: IDLE_MS };
    return fetchedSource({ request, checksum: undefined, maxSize }, host);
  }
  const { id } = await locateAsUser(name, host);
  const planned = asFile(plannedAt(id, host) ?? null, id);
  const content = planned && contentOf(planned);
  return content ? { name, content } : { name, path: id };
}

/** Opens the archive only if it has not been unpacked here, and then checks all of it. */
async function summarise(root: string, unpacking: Unpacking, host: Host): Promise<Summary> {
  const recipe = await recipeOf(unpacking, host);
  const receipts = loadReceipts(root, host);
  const receipt = receipts.get(unpacking.source.name);
  if (receipt?.recipe === recipe) return summaryOf(recipe, receipt.members);

  const listing = await listingFor(recipe, unpacking, host);
  const lacking = unpacking.include?.find((path) => !listing.has(path));
  if (listing.size === 0 || lacking !== undefined) {
    throw new Problem({
      code: "InvalidValue",
      message: `${basename(unpacking.source.name)} has ${lacking ? `no ${lacking}` : "nothing"} to unpack`,
      remedy: 'Compare "strip", "include" and "exclude" with what "tar -tf" or "unzip -l" lists.',
    });
  }
  await survey({ root, listing, receipts }, unpacking, host);
  return summaryOf(recipe, listing);
}
