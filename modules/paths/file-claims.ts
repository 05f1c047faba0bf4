// What a `file` step claims.
import { basename, join } from "node:path";
import { flag, oneOf, text, type Fields } from "../../apis/schema/fields.ts";
import { printable } from "../../engine/module/index.ts";
import type { Claims, Host, StepFiles } from "../../engine/module/index.ts";
import { initialAttributes, wishForAttributes } from "./attributes.ts";
import { claimWay, FILE_PARAMETERS, MAKING_PARAMETERS, prepareEdit } from "./editing.ts";
import { bytesOf } from "./encodings.ts";
import { claimTreeCopy } from "./host-copies.ts";
import { locateAsUser, locateToRemove, type Place } from "./locate.ts";
import type { WriteOptions } from "./state.ts";
import { expandHome, userPath } from "./user-paths.ts";
import { destinationOf, readOriginal, type FileWish } from "./whole-file.ts";

export const WHOLE_FILE_PARAMETERS = {
  ...FILE_PARAMETERS,
  content: printable().optional().describe("The file's text."),
  encoding: oneOf("utf-8", "latin1", "base64")
    .optional()
    .describe(
      "How `content` or `template` stands for bytes, as in the result of `read`. The default is `utf-8`.",
    ),
  template: text().optional().describe("A template beside the manifest, or in `templates/`."),
  source: text()
    .optional()
    .describe("A file to copy as it is, beside the manifest or in `files/`."),
  from: userPath().optional().describe("A file on the node to copy, of up to 64 MiB."),
  sameMode: flag().optional().describe("It is given the mode of `from`."),
  onlyIfMissing: flag().default(false).describe("A file that exists keeps its content."),
  leaveExisting: flag().optional().describe("One that exists keeps its mode and owners too."),
  touch: flag().optional().describe("Makes it if it is missing, and sets its times to now."),
  follow: flag().default(true).describe("With `false`, new content replaces a link at the path."),
  orDirectory: flag()
    .optional()
    .describe("Without content: a directory at the path gets the attributes, or is touched."),
  recursive: flag()
    .optional()
    .describe("A directory is removed, or copied by `from`, with all that is in it."),
  ...MAKING_PARAMETERS,
};

type Spec = Fields<typeof WHOLE_FILE_PARAMETERS>;
type FileClaims = Claims<FileWish | null, WriteOptions>;

export async function claimFile(spec: Spec, host: Host, files: StepFiles): Promise<FileClaims> {
  if (spec.state === "absent") {
    const { id } = locateToRemove(await expandHome(spec.path, host), host);
    return [{ id, part: "whole", wish: null, ...(spec.recursive && { facet: "anything" }) }];
  }
  const from = spec.from === undefined ? undefined : await locateAsUser(spec.from, host);
  if (from?.exists && from.nearest.state.type === "directory" && spec.recursive) {
    return claimCopyOfTree(spec, from, host);
  }

  const text = spec.template === undefined ? spec.content : files.render(spec.template);
  const original = from && readOriginal(from, host);
  let content = text === undefined ? original?.content : bytesOf(text, spec.encoding);
  if (spec.source !== undefined) content = files.read(spec.source);

  const path = await destinationOf(spec.path, spec.template ?? spec.source ?? spec.from, host);
  const place = await locateAsUser(path, host, { follow: spec.follow || !content });
  const { attributes, options } = await prepareEdit(spec, place, text ?? "", host);
  if (original && spec.sameMode) attributes.mode = original.mode;
  if (original && spec.newMode === undefined && !(place.exists && isFile(place))) {
    attributes.initial.mode = original.mode & keptOf(original.content, host);
  }

  const onlyIfMissing =
    spec.onlyIfMissing || Boolean(spec.leaveExisting ?? (spec.touch && !content));
  const wish: FileWish = {
    content: content ?? (spec.touch ? Buffer.alloc(0) : undefined),
    attributes,
    onlyIfMissing,
    ...(spec.leaveExisting && { leavesExisting: true }),
    ...(!spec.follow && { replacesLink: true }),
    ...(spec.orDirectory && !content?.length && { takesDirectory: true }),
  };
  const { id } = place;
  const part = wish.content ? (onlyIfMissing ? "existence" : "whole") : "attributes";
  // A path that names a directory says that the directory is the step's too.
  const isInto = path !== spec.path && spec.path.endsWith("/");
  const { uid, gid } = attributes;
  return [
    ...claimWay(place, isInto || spec.parents, isInto ? { uid, gid } : {}),
    { id, part, wish, options },
    ...(spec.touch ? [{ id, part: "time", facet: "time", wish: { at: Date.now() } }] : []),
  ];
}

function isFile({ nearest }: Place): boolean {
  return nearest.state.type === "file";
}

/** The permissions that a new copy takes over. */
function keptOf(content: Buffer, host: Host): number {
  return host.holdsSecret(content.toString()) ? 0o700 : 0o777;
}

async function claimCopyOfTree(spec: Spec, from: Place, host: Host): Promise<FileClaims> {
  const { path, from: named = "" } = spec;
  const to = await locateAsUser(named.endsWith("/") ? path : join(path, basename(named)), host);
  const owners = await wishForAttributes(spec, initialAttributes(to, "directory"), host);
  return claimTreeCopy(from, to, owners, host);
}
