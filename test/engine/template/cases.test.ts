import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { decodeMap } from "../../../apis/values/codec.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import { compileTemplate } from "../../../engine/template/index.ts";
import { contextOf, problemOf } from "./support.ts";

interface Case {
  template: string;
  isParameter?: boolean;
  output?: string;
}

describe.each(["jinja-cases.json", "ansible-cases.json"])("%s", (file) => {
  const text = readFileSync(new URL(file, import.meta.url), "utf8");
  const { cases, files }: { cases: Case[]; files?: Record<string, string> } = JSON.parse(text);
  const context = contextOf(Object.fromEntries(decodeMap(text).get("vars") as ValueMap), files);

  test.each(cases)("$template", ({ template, isParameter, output }) => {
    const render = () =>
      compileTemplate(template, { at: undefined, isFile: !isParameter }).render(context);
    if (output !== undefined) expect(render()).toBe(output);
    else expect(problemOf(render).message).not.toMatch(/^unknown (filter|test|lookup)/);
  });
});
