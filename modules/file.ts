import { Problem } from "../apis/problem.ts";
import { flag, oneOf, text } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, printable } from "../engine/module/index.ts";
import type { Claim, Host } from "../engine/module/index.ts";
import { wantAttributes, type AttributeWish } from "./paths/attributes.ts";
import { asFile, contentOf, FILE_PARAMETERS, noFile } from "./paths/editing.ts";
import { prepareEdit, wantFile } from "./paths/editing.ts";
import { bytesOf } from "./paths/encodings.ts";
import { PATH, readPlanned } from "./paths/kind.ts";
import { locateToChange, locateToRemove, reachOfPath, requireParent } from "./paths/locate.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_REMOVING, ON_WRITING } from "./paths/notes.ts";
import { wrongType, type WriteOptions } from "./paths/state.ts";

type Wish = {
  /** Undefined if only the attributes are managed. */
  content: Buffer | undefined;
  attributes: AttributeWish;
  onlyIfMissing?: boolean;
} | null;

const CONTENT = ["content", "template", "source", "from"];

export const file = defineResource({
  name: "file",
  summary: "A file with exactly this content, or only with this mode and owner.",
  example: `
    - file: { path: /etc/motd, content: "Welcome to {{ node.name }}\\n" }
    - file:
        path: /etc/web/web.conf
        template: web.conf.j2
        mode: "0640"
        group: www-data
        validate: web --check %s
    - file: { path: /etc/web/local.conf, from: /usr/share/web/example.conf, onlyIfMissing: true }
    - file: { path: /etc/web/seed, content: AAECAw==, encoding: base64 }
    - file: { path: /etc/crontab, mode: "0600" }
    - file: { path: /etc/web/old.conf, state: absent }
  `,
  notes: [
    "With no content of any kind, the file must exist, and only its attributes are set. A new " +
      "copy made with `from` starts with the original's permissions, so a private file stays so.",
    ON_ATTRIBUTES,
    ON_WRITING,
    ON_LINKS,
    ON_REMOVING,
  ],
  kind: PATH,
  subject: ["path"],
  parameters: {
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
    from: absolutePath().optional().describe("A file on the node to copy, of up to 64 MiB."),
    onlyIfMissing: flag().default(false).describe("A file that exists keeps its content."),
  },
  syntax: { path: "path", template: "templateFile", source: "file", validate: "words" },
  exclusive: [CONTENT, ["encoding", "source", "from"]],
  needs: [{ anyOf: [...CONTENT, "mode", "owner", "group"], state: "present" }],
  reach: reachOfPath,

  async claims(spec, host, files): Promise<Claim<Wish, WriteOptions>[]> {
    if (spec.state === "absent") {
      return [{ id: locateToRemove(spec.path, host).id, part: "whole", wish: null }];
    }
    const place = locateToChange(spec.path, host, { follow: true });
    requireParent(place);
    const text = spec.template === undefined ? spec.content : files.render(spec.template);
    const { attributes, options } = await prepareEdit(spec, place, text ?? "", host);

    let content = text === undefined ? undefined : bytesOf(text, spec.encoding);
    if (spec.source !== undefined) content = files.read(spec.source);
    if (spec.from !== undefined) {
      const original = readOriginal(spec.from, host);
      content = original.content;
      if (!place.exists) attributes.initial.mode = original.mode & keptOf(content, host);
    }
    const { onlyIfMissing } = spec;
    const part = content ? (onlyIfMissing ? "existence" : "whole") : "attributes";
    return [{ id: place.id, part, wish: { content, attributes, onlyIfMissing }, options }];
  },

  want(wish: Wish, current, id) {
    if (!wish) {
      if (current?.type !== "directory") return null;
      throw wrongType(id, current, "file", 'Remove it with a "directory" step.');
    }
    const { content, attributes, onlyIfMissing } = wish;
    const file = asFile(current, id);
    if (content && !(file && onlyIfMissing)) return wantFile(content, attributes, file);
    if (file) return { ...file, ...wantAttributes(attributes, file, "file") };
    throw noFile(id, 'Give it "content", or make it in an earlier step.');
  },
});

/** The permissions that a new copy takes over. */
function keptOf(content: Buffer, host: Host): number {
  return host.holdsSecret(content.toString()) ? 0o700 : 0o777;
}

function readOriginal(path: string, host: Host): { content: Buffer; mode: number } {
  const { id } = locateToChange(path, host, { follow: true });
  const original = asFile(readPlanned(id, host), id);
  if (!original) throw noFile(path);
  const content = contentOf(original);
  if (content) return { content, mode: original.mode };
  throw new Problem({
    code: "LimitExceeded",
    message: `${path} holds more than 64 MiB`,
    remedy: 'Copy it with cp, in a "command" that has "creates".',
  });
}
