import { text } from "../apis/schema/fields.ts";
import { defineResource, printable, type Claim } from "../engine/module/index.ts";
import type { AttributeWish } from "./paths/attributes.ts";
import { asFile, FILE_PARAMETERS, prepareEdit, wantFile } from "./paths/editing.ts";
import { PATH } from "./paths/kind.ts";
import { locateToChange, locateToRemove, reachOfPath, requireParent } from "./paths/locate.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_REMOVING, ON_WRITING } from "./paths/notes.ts";
import { wrongType, type WriteOptions } from "./paths/state.ts";

type Wish = { content: Buffer; attributes: AttributeWish } | null;

const CONTENT = ["content", "template", "source"];

export const file = defineResource({
  name: "file",
  summary: "A file with exactly this content.",
  example: `
    - file: { path: /etc/motd, content: "Welcome to {{ node.name }}\\n" }
    - file:
        path: /etc/web/web.conf
        template: web.conf.j2
        mode: "0640"
        group: www-data
        validate: web --check %s
    - file: { path: /etc/web/old.conf, state: absent }
  `,
  notes: [ON_ATTRIBUTES, ON_WRITING, ON_LINKS, ON_REMOVING],
  kind: PATH,
  subject: ["path"],
  parameters: {
    ...FILE_PARAMETERS,
    content: printable().optional().describe("The file's text."),
    template: text().optional().describe("A template beside the manifest, or in `templates/`."),
    source: text()
      .optional()
      .describe("A file to copy as it is, beside the manifest or in `files/`."),
  },
  syntax: { path: "path", template: "templateFile", source: "file", validate: "words" },
  exclusive: [CONTENT],
  needs: [{ anyOf: CONTENT, state: "present" }],
  reach: reachOfPath,

  async claims(spec, host, files): Promise<Claim<Wish, WriteOptions>[]> {
    if (spec.state === "absent") {
      return [{ id: locateToRemove(spec.path, host).id, part: "whole", wish: null }];
    }
    const text = spec.template === undefined ? spec.content : files.render(spec.template);
    const content = spec.source === undefined ? Buffer.from(text ?? "") : files.read(spec.source);
    const place = locateToChange(spec.path, host, { follow: true });
    requireParent(place);
    const { attributes, options } = await prepareEdit(spec, place, host);
    return [{ id: place.id, part: "whole", wish: { content, attributes }, options }];
  },

  want(wish: Wish, current, id) {
    if (wish) return wantFile(wish.content, wish.attributes, asFile(current, id));
    if (current?.type !== "directory") return null;
    throw wrongType(id, current, "file", 'Remove it with a "directory" step.');
  },
});
