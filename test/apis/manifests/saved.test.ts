// Manifests as editors, transfers and accidents leave them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadManifests } from "../../../apis/manifests/load.ts";
import { printYaml } from "../../../apis/manifests/print-yaml.ts";
import { checkSpecs } from "../../../apis/manifests/check-specs.ts";
import { encodeValue } from "../../../apis/values/codec.ts";
import { mapFromPlain, toPlain } from "../../../apis/values/plain.ts";
import { effort } from "../../support/effort.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { anyValue, awkwardText, SEEDED } from "../arbitraries.ts";

const TASK_BOOK = `apiVersion: v1alpha
kind: TaskBook
metadata: {name: web, labels: {team: shop}}
spec:
  target: {selector: "role in (web)"}
  vars: &vars {port: 8080, motto: grüß}
  steps:
    - file: {path: /etc/a, template: a.j2, mode: 0644}
      vars: {<<: *vars}
      timeout: 1m
`;

function loader() {
  const path = join(temporaryFolder(), "a.yaml");
  return (bytes: Uint8Array | string) => {
    writeFileSync(path, bytes);
    return loadManifests([path]);
  };
}

const ENCODINGS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-16LE": (text) => Buffer.from(text, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(text, "utf16le").swap16(),
};

const waysToSave = fc.record({
  encoding: fc.constantFrom(...Object.keys(ENCODINGS)),
  mark: fc.constantFrom("", "\uFEFF"),
  lineEnd: fc.constantFrom("\n", "\r\n", "\r", "\r\r\n"),
  start: fc.constantFrom("", "---\n", "# grüß\n\n", "%YAML 1.2\n---\n", "---\n---\n"),
  end: fc.constantFrom("", "\n", "\n\n\n", "\n---", "\n...\n", "\n---\n# nothing\n"),
});

test("a manifest reads the same, however it is saved", async () => {
  const load = loader();
  const readsTheSame = fc.asyncProperty(
    anyValue,
    fc.boolean(),
    waysToSave,
    async (value, isJson, way) => {
      const head = { apiVersion: "v1alpha", kind: "Variable" };
      const object = mapFromPlain({
        ...head,
        spec: { values: { value } },
        metadata: { name: "a" },
      });
      const clean = isJson
        ? JSON.stringify(toPlain(object), null, "\t")
        : printYaml(object).trimEnd();
      const text = `${way.mark}${way.start}${clean}${way.end}`.replaceAll("\n", way.lineEnd);

      const [expected] = (await load(clean)).objects;
      const { objects, problems } = await load(ENCODINGS[way.encoding](text));
      expect(problems).toEqual([]);
      expect(objects.map(({ spec }) => encodeValue(spec))).toEqual([encodeValue(expected.spec)]);
      const linesAbove = way.start.split("\n").length - 1;
      const [line, column] = expected.source!.positions;
      expect(objects[0].source!.positions.slice(0, 2)).toEqual([line + linesAbove, column]);
    },
  );
  await fc.assert(readsTheSame, SEEDED);
});

const insertion = fc.oneof(
  awkwardText(3).map((text) => Buffer.from(text)),
  fc.uint8Array({ maxLength: 2 }),
);

const damaged = fc
  .array(fc.tuple(fc.nat(TASK_BOOK.length), fc.nat(12), insertion), { minLength: 1, maxLength: 3 })
  .map((edits) =>
    edits.reduce(
      (bytes, [at, lost, added]) =>
        Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + lost)]),
      Buffer.from(TASK_BOOK),
    ),
  );

test("any bytes give objects, or problems with a place and a remedy", async () => {
  const load = loader();
  const bytes = fc.oneof({ arbitrary: damaged, weight: 5 }, fc.uint8Array({ maxLength: 40 }));
  const isWithstood = fc.asyncProperty(bytes, async (content) => {
    const { objects, problems } = await load(content);
    expect(objects.length + problems.length).toBeGreaterThan(0);
    for (const { code, at, remedy, message } of [...problems, ...checkSpecs(objects)]) {
      if (message.startsWith("found no objects")) continue;
      expect([code, at?.line >= 1, at?.column >= 1, remedy]).toEqual([
        expect.not.stringMatching("Internal"),
        true,
        true,
        expect.stringMatching(/\w/),
      ]);
    }
  });
  await fc.assert(isWithstood, { ...SEEDED, numRuns: effort(200, 600) });
});
