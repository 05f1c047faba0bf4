import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { printYaml } from "../../../apis/manifests/print-yaml.ts";
import { printJson } from "../../../apis/manifests/print.ts";
import { readYaml } from "../../../apis/manifests/yaml.ts";
import { encodeValue } from "../../../apis/values/codec.ts";
import { anyValue, awkwardText, SEEDED } from "../arbitraries.ts";

function expectRoundTrip(value, print = printYaml) {
  const read = readYaml(print(value), "f")[0]?.value ?? null;
  expect(encodeValue(read)).toBe(encodeValue(value));
}

test("any value reads back from YAML as itself", () => {
  fc.assert(
    fc.property(anyValue, (value) => expectRoundTrip(value)),
    SEEDED,
  );
});

test.each([printYaml, printJson])("awkward text survives %o as key, value and item", (print) => {
  const survives = fc.property(awkwardText(), (text) => {
    expectRoundTrip(text, print);
    expectRoundTrip(new Map([[text, [text, new Map([[text, text]])]]]), print);
  });
  fc.assert(survives, SEEDED);
});

test("text stays text to a YAML 1.1 reader", () => {
  const texts = ["NO", "yes", "on", "22:22", "0644", "1_000", "2001-01-01", "~", "<<"];
  expect(parse(printYaml(texts), { version: "1.1" })).toEqual(texts);
});

test("lines of text print as a block", () => {
  expect(printYaml(new Map([["a", "one\n  two\n"]]))).toBe("a: |\n  one\n    two\n");
});
