import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allKinds } from "../../../apis/kinds/index.ts";
import { METADATA } from "../../../apis/kinds/metadata.ts";
import { INCLUDED_FILE } from "../../../apis/kinds/control-steps.ts";
import { fieldsWithin } from "../../../cli/reference/fields.ts";
import { referenceFiles } from "../../../cli/reference/markdown.ts";
import type { Field } from "../../../cli/reference/page.ts";
import { allPages, findPage } from "../../../cli/reference/pages.ts";
import { pageLines } from "../../../cli/reference/terminal.ts";
import { MODULES } from "../../../modules/index.ts";
import { launch, ok, ROOT, tend } from "../../support/cli.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { asManifest, COMPANIONS, eventModule, problemsOf } from "./support.ts";

const PAGES = allPages(allKinds(), [...MODULES]);

function markdownIn(folder: string) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const pages = paths.filter((path) => path.endsWith(".md"));
  return Object.fromEntries(pages.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

function undescribed(fields: Field[]): string[] {
  return fields.flatMap(({ name, description, fields: own = [] }) => [
    ...(description.endsWith(".") ? [] : [name]),
    ...undescribed(own).map((inner) => `${name}.${inner}`),
  ]);
}

describe("the reference", () => {
  test("is what `npm run docs` would write now", async () => {
    const folder = temporaryFolder();
    await ok(launch("npm", ["run", "docs", "--", folder], { cwd: ROOT }).ended);
    expect(markdownIn(join(ROOT, "docs", "reference"))).toEqual(markdownIn(folder));
  });

  test.each(PAGES)("describes every field of $name", ({ fields }) => {
    expect(undescribed(fields)).toEqual([]);
  });

  test("describes every field of metadata and of an included file", () => {
    expect(undescribed([METADATA, INCLUDED_FILE].flatMap(fieldsWithin))).toEqual([]);
  });

  test.each(PAGES)("has an example of $name that tend accepts", async ({ name, example }) => {
    expect(example).toMatch(new RegExp(`kind: ${name}$|\\b${name}:`, "m"));
    expect(await problemsOf(asManifest(example), COMPANIONS)).toEqual([]);
  });
});

describe("a new module that shares its name with a kind", () => {
  const pages = allPages(allKinds(), [...MODULES, eventModule]);

  test.each([
    ["event", "module"],
    ["events", "module"],
    ["Event", "kind"],
    ["EVENTS", "kind"],
  ])("%s finds the %s", (name, type) => {
    expect(findPage(pages, name).type).toBe(type);
  });

  test("has a page in the terminal, and each page names the other", () => {
    const shown = (name: string) => pageLines(findPage(pages, name), pages).join("\n");
    expect(shown("event")).toContain('For the kind, see "tend docs Event".');
    expect(shown("Event")).toContain('For the module, see "tend docs event".');
  });

  test("has a page in the manual", () => {
    const page = referenceFiles(pages).get("modules/event.md");
    expect(page).toContain("See also the kind [Event](../kinds/Event.md).");
    expect(page).toContain("| `type` | text, or a list | required | What happened, as `a\\|b`. |");
    expect(page).toContain("| `level` | `1` or `2` | `1` |");
    expect(page).toContain("| `id` | The event's number. |");
  });
});

describe("tend docs", () => {
  const shown = async (...args: string[]) => (await ok(tend(["docs", ...args]))).stdout;

  test("lists every page", async () => {
    const index = await shown();
    expect(PAGES.filter(({ name }) => !index.includes(`\n  ${name} `))).toEqual([]);
    expect(JSON.parse(await shown("-o", "json")).items).toContainEqual({
      name: "link",
      type: "module",
      summary: "A symbolic link, or a hard one.",
    });
  });

  test.each([
    ["FILE", /^file \(module\)\n.*Example:.*path {2}\(absolute path; required\).*Notes:/s],
    ["command", /readOnly {2}\(boolean; default false\).*Result:\n {2}rc +The exit status/s],
    ["taskbooks", /\n {2}target {2}\(map\).*\n {6}groups {2}\(name, or a list\).*Status:/s],
    ["step", /\n {2}when .*\n {2}rescue .*Control steps:\n {2}set /s],
    ["loadvars", /^loadVars \(control step\)/],
  ])("shows %s", async (name, expected) => {
    const page = await shown(name);
    expect(page).toMatch(expected);
    expect(page.split("\n").filter((line) => line.length > 100)).toEqual([]);
  });

  test("prints a page as data", async () => {
    const { fields } = JSON.parse(await shown("Config", "-o", "json"));
    expect(fields.find(({ name }) => name === "runs").fields).toContainEqual({
      name: "stepTimeout",
      type: "duration",
      required: false,
      default: "1h",
      description: "The time limit of a step that sets none.",
    });
  });

  test.each([
    ["fiel", 'Did you mean "file"?'],
    ["changedWhen", 'see "tend docs steps"'],
    ["kubernetes", 'List them with "tend docs"'],
  ])("says where to look for %s", async (name, remedy) => {
    const stderr = expect.stringContaining(remedy);
    expect(await tend(["docs", name])).toMatchObject({ status: 2, stdout: "", stderr });
  });
});
