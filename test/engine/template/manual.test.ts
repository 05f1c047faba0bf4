import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FILTERS, TESTS } from "../../../engine/template/builtins.ts";
import { ADDRESS_QUERIES } from "../../../engine/template/filters/addresses.ts";
import { FUNCTION_NAMES } from "../../../engine/template/globals.ts";
import { lookupsOf } from "../../../engine/template/lookups/index.ts";
import { METHOD_NAMES } from "../../../engine/template/methods/index.ts";
import {
  REFUSED_FILTERS,
  REFUSED_LOOKUPS,
  REFUSED_TESTS,
} from "../../../engine/template/refusals.ts";
import { TemplateParser } from "../../../engine/template/syntax/template-parser.ts";

const manual = readFileSync(new URL("../../../docs/templates.md", import.meta.url), "utf8");

/** The names in the list that a section starts with. */
function listedUnder(heading: string) {
  const [list = ""] = manual.split(`# ${heading}\n\n`)[1]?.split("\n\n") ?? [];
  return Array.from(list.matchAll(/`([^`]+)`/g), ([, name]) => name);
}

test.each([
  ["Statements", TemplateParser.tagNames],
  ["Functions", FUNCTION_NAMES],
  ["Filters", FILTERS.names],
  ["Queries of ipaddr", [...ADDRESS_QUERIES.keys()].filter(Boolean)],
  ["Tests", TESTS.names],
  ["Methods", METHOD_NAMES],
  ["Lookups", lookupsOf().names],
  ["What is refused", [REFUSED_FILTERS, REFUSED_TESTS, REFUSED_LOOKUPS].flatMap(Object.keys)],
])("the manual's %s are those that exist", (heading, names) => {
  expect(listedUnder(heading).sort()).toEqual(names.toSorted());
});
