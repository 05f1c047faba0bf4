import { matching, oneOf } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, presence } from "../engine/module/index.ts";
import { claimEntry, entryFacet, FILE_FACETS } from "./system/files.ts";

const ENTRY = entryFacet(
  (line) => fieldsOf(line).slice(0, 3).join(" "),
  (line) => fieldsOf(line).join(" "),
);

export const limit = defineResource({
  name: "limit",
  summary: "A limit that PAM sets for a login, as a line of `limits.conf`.",
  example: `
    - limit: { domain: web, item: nofile, value: 65536 }
    - limit: { domain: "*", type: hard, item: core, value: 0, file: /etc/security/limits.d/core.conf }
  `,
  notes: ["It holds from the next login. A service takes its limits from its unit instead."],
  givesWay: true,
  ...ENTRY,
  facets: { entry: ENTRY, folder: FILE_FACETS.folder },
  subject: ["item"],
  parameters: {
    domain: matching(
      /^[^\s#]+$/,
      "a user or a group",
      'Write it like web, "@staff" or "*".',
    ).describe("A user, `@group` or `*`."),
    type: oneOf("soft", "hard", "-").default("-").describe("`-` is both."),
    item: matching(/^[a-z]+$/, "a limit's name", "Write it like nofile.").describe(
      "What is limited.",
    ),
    value: matching(/^(-?\d+|unlimited|infinity|\/\S*)$/, "a limit", "Give a number, or unlimited.")
      .optional()
      .describe("A number, or `unlimited`."),
    state: presence(),
    comment: matching(/^[^\0\r\n]*$/, "one line", "Leave out the line break.")
      .optional()
      .describe("Follows a line that is written."),
    file: absolutePath().default("/etc/security/limits.conf").describe("The file."),
  },
  needs: [{ anyOf: ["value"], state: "present" }],

  claims({ domain, type, item, value, state, comment, file }, host) {
    const line = [domain, type, item, value, ...(comment ? [`#${comment}`] : [])].join("\t");
    const key = `${domain} ${type} ${item}`;
    return claimEntry(file, { key, line: state === "present" ? line : null }, host);
  },
});

function fieldsOf(line: string): string[] {
  return line.replace(/#.*/, "").match(/\S+/g) ?? [];
}
