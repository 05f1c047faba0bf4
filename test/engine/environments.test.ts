import { expect, test } from "vitest";
import { loadManifests } from "../../apis/manifests/load.ts";
import { checkSpecs } from "../../apis/manifests/check-specs.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { checkObjects } from "../../engine/check.ts";
import { renderDescriptions } from "../../engine/descriptions.ts";
import { MODULES } from "../../modules/index.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { statuses, workbench } from "./support/workbench.ts";

async function problemsOf(kind: string, spec: string, files = {}) {
  const text = `apiVersion: v1alpha\nkind: ${kind}\nmetadata: {name: a}\nspec:\n  ${spec}\n`;
  const { objects, contents } = await loadManifests([
    temporaryFolder({ "a.yaml": text, ...files }),
  ]);
  const problems = [...checkSpecs(objects), ...checkObjects(objects, contents, MODULES).problems];
  return problems.map(({ at, message }) => `${at?.line}: ${message}`).join("\n");
}

test.each([
  ["Environment", "expires: soon", "5: .*not a duration or a time"],
  ["Environment", "statusEndpoints: [example.com/health]", "5: .*not a status endpoint"],
  ["Environment", "statusEndpoints: ['http://me:pw@example.com']", "5: .*not a status endpoint"],
  ["Environment", "statusEndpoints: [{url: 'tcp://db'}]", "5: .*not a status endpoint"],
  ["Environment", "statusEndpoints: [{every: 1s}]", '5: .*one of "url", "consul" and "node"'],
  ["Environment", "statusEndpoints: [{url: 'http://{{ a }}/', secret: s}]", "5: .*may not be sent"],
  ["Environment", "statusEndpoints: [{ulr: 'http://example.com'}]", '5: .*"ulr"'],
  ["Environment", "entrypoints: ['{{ a']", "5: "],
  ["Environment", "vars: {outputs: 1}", "5: .*a name that tend gives"],
  ["Environment", "discover:\n    target: {all: true}\n    steps: [{comand: ls}]", '7: .*"comand"'],
  ["Resource", "environment: e\n  dependsOn: [a]", "6: .*cycle: a -> a"],
  ["Resource", "environment: e\n  dependsOn: [{extern: x}]", '6: .*"extern"'],
])("check finds the line of a mistake in %s's %s", async (kind, spec, expected) => {
  expect(await problemsOf(kind, spec)).toMatch(new RegExp(`^${expected}`, "m"));
});

test("the files of discover's steps travel with the Environment", async () => {
  const spec = "discover: {target: {all: true}, steps: [{include: list.yaml}]}";
  expect(await problemsOf("Environment", spec, { "steps/list.yaml": "- log: here" })).toBe("");
  expect(await problemsOf("Environment", spec)).toContain("list.yaml");
});

test("an entry point sees variables that are templates, and is told of a circle among them", () => {
  const variables = mapFromPlain({ host: "{{ name }}.example.com", name: "a", loop: "{{ loop }}" });
  expect(renderDescriptions(["https://{{ host }}", "{{ loop }}"], variables)).toEqual([
    { text: "https://a.example.com" },
    { problem: expect.stringContaining('"loop" is defined by itself') },
  ]);
});

test("an output keeps its spelling, and may be neither secret nor huge", async () => {
  const report = await workbench().apply(`
steps:
  - output: {version: 1.10, gone: "{{ omit }}"}
  - {output: {word: quiet}, secret: true, ignoreErrors: true}
  - output: {blob: "{{ 'x' * 300000 }}"}`);
  expect(statuses(report)).toBe("unchanged failed failed");
  expect(report.steps.map(({ outputs }) => outputs)).toEqual([
    '{"version":1.10}',
    undefined,
    undefined,
  ]);
});
