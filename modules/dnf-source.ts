import { resolve } from "node:path";
import { matching } from "../apis/schema/fields.ts";
import { defineResource, presence } from "../engine/module/index.ts";
import { ATTRIBUTE_PARAMETERS } from "./paths/attributes.ts";
import type { Lines } from "./paths/lines.ts";
import { repositoryFields, type FieldValue } from "./repositories/fields.ts";
import { claimEdit, editFacet } from "./system/files.ts";

/** Their items may hold spaces, so each has a line. */
const URL_LISTS = ["baseurl", "gpgkey"];

interface Section {
  heading: string;
  body: string[] | null;
}

const SECTION = editFacet(setSection, { goesWhenEmptied: true });

export const dnfSource = defineResource({
  name: "dnfSource",
  summary: "One section of a `.repo` file of dnf's, with exactly the fields that are given.",
  example: `
    - dnfSource:
        name: shop
        fields: { name: The shop, baseurl: "https://example.com/el9", gpgcheck: true }
  `,
  notes: [
    "This suits sections that hosts have already. For a new one prefer " +
      "[packageRepository](packageRepository.md), which checks its key. A file goes with its " +
      "last section.",
  ],
  givesWay: true,
  ...SECTION,
  facets: { edit: SECTION },
  subject: ["name"],
  parameters: {
    name: matching(/^\w[\w.:-]*$/, "a repository's id", "Write it like epel.").describe("Its id."),
    state: presence(),
    fields: repositoryFields().optional().describe("Its fields, in order."),
    file: matching(/^[^\0\n]+$/, "a file's name", "Write it like epel.")
      .optional()
      .describe("From `/etc/yum.repos.d`, with no ending. The default is `name`."),
    mode: ATTRIBUTE_PARAMETERS.mode,
  },
  needs: [{ anyOf: ["fields"], state: "present" }],

  claims({ name, state, fields = new Map(), file = name, mode }, host) {
    const body = state === "present" ? [...fields].flatMap(linesOf) : null;
    const edit: Section = { heading: `[${name}]`, body };
    const asked = { part: `section ${name}`, edit, adds: body?.join("\n") ?? null, mode };
    return [claimEdit(resolve("/etc/yum.repos.d", `${file}.repo`), asked, host)];
  },
});

function linesOf([name, value]: [string, FieldValue]): string[] {
  const text =
    typeof value === "boolean" ? Number(value) : value.join(URL_LISTS.includes(name) ? "\n" : " ");
  return `${name} = ${text}`.replace(/\r?\n/g, "\n\t").split("\n");
}

function setSection(lines: Lines, { heading, body }: Section): void {
  const texts = lines.texts();
  const wanted = body ? [heading, ...body, ""] : [];
  const start = texts.findIndex((text) => text.trimEnd() === heading);
  if (start < 0) {
    const gap = body && texts.at(-1)?.trim() ? [""] : [];
    lines.splice(lines.length, 0, [...gap, ...wanted]);
    return;
  }
  const next = texts.findIndex((text, index) => index > start && text.startsWith("["));
  const old = texts.slice(start, next < 0 ? undefined : next);
  if (meaningOf(old) !== meaningOf(wanted)) lines.splice(start, old.length, wanted);
}

function meaningOf(section: string[]): string {
  const settings = section.filter((text) => !/^\s*([#;]|$)/.test(text));
  return settings
    .map((text) => text.trim().replace(/\s*=\s*/, "="))
    .sort()
    .join("\n");
}
