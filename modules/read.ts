import { isUtf8 } from "node:buffer";
import { Problem } from "../apis/problem.ts";
import { oneOf } from "../apis/schema/fields.ts";
import { mapFromPlain } from "../apis/values/plain.ts";
import { defineAction, refuseInDoubt } from "../engine/module/index.ts";
import { locateAsUser } from "./paths/locate.ts";
import { wrongType } from "./paths/state.ts";
import { userPath } from "./paths/user-paths.ts";
import { cleaned, encodingOf, wholeOf } from "./queries/content.ts";
import { ON_PLANNED_PATHS } from "./queries/notes.ts";

export const read = defineAction({
  name: "read",
  summary: "Reads a file on the host.",
  example: `
    - read: /etc/machine-id
      register: machine
    - log: "{{ machine.content | trim }}"
    - read: { path: /etc/web/key.der, encoding: base64 }
      register: key
  `,
  notes: [
    "It fails if the file is missing or holds more than 16 MiB. It follows a link only if that " +
      "belongs to root, or to the owner of what it leads to.",
    ON_PLANNED_PATHS,
  ],
  result: {
    content: "The whole file. It is never rendered as a template.",
    encoding: "Which encoding `content` was read in.",
    lines: "The lines of a text, without their ends or a byte-order mark.",
  },
  subject: ["path"],
  shorthand: "path",
  parameters: {
    path: userPath().describe("The file."),
    encoding: oneOf("utf-8", "latin1", "base64")
      .optional()
      .describe("The default is `utf-8` for a file that is such text, and `base64` for any other."),
  },
  output: "content",
  isQuery: () => true,
  describe: ({ path }) => `read ${path}`,

  async perform({ path, encoding: asked }, host) {
    refuseInDoubt(host);
    const { id, exists, nearest } = await locateAsUser(path, host);
    if (!exists) throw noFile(path);
    if (nearest.state.type !== "file") throw wrongType(id, nearest.state, "file", "Name a file.");

    const bytes = wholeOf(id, host);
    const encoding = asked ?? encodingOf(bytes);
    if (encoding === "utf-8" && !isUtf8(bytes)) throw notText(path);
    const content = bytes.toString(encoding);
    const lines = encoding === "base64" ? undefined : linesOf(content);
    return { values: mapFromPlain({ content, encoding, lines }) };
  },
});

function linesOf(text: string): string[] {
  const lines = cleaned(text).split("\n");
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

function noFile(path: string): Problem {
  return new Problem({
    code: "NotFound",
    message: `there is no file ${path}`,
    remedy: 'Correct the path, or look first with "stat".',
  });
}

function notText(path: string): Problem {
  return new Problem({
    code: "StepFailed",
    message: `${path} is not UTF-8 text`,
    remedy: 'Give "encoding: latin1" or "encoding: base64".',
  });
}
