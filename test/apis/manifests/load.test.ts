import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadManifests } from "../../../apis/manifests/load.ts";
import { printYaml } from "../../../apis/manifests/print-yaml.ts";
import { asDocument } from "../../../apis/manifests/print.ts";
import { checkSpecs } from "../../../apis/manifests/check-specs.ts";
import { temporaryFolder } from "../../support/temporary.ts";

const manifest = (kind, spec, metadata = "{name: a}") =>
  `apiVersion: v1alpha\nkind: ${kind}\nmetadata: ${metadata}\nspec: ${spec}\n`;
const variable = (name) => manifest("Variable", "{values: {word: grüß}}", `{name: ${name}}`);
const load = (files) => loadManifests([temporaryFolder(files)]);
const namesOf = ({ objects }) => objects.map(({ metadata }) => metadata.name);
const messagesOf = ({ problems }) => problems.map(({ message }) => message);

describe("what is read", () => {
  test("a folder, but for dot folders, companion folders and other endings", async () => {
    const passedOver = [".git", "files", "templates", "steps", "sub/vars"];
    const loaded = await load({
      ...Object.fromEntries(passedOver.map((folder) => [`${folder}/x.yaml`, "]"])),
      "notes.txt": "]",
      "a.YML": variable("a"),
      "sub/b.json":
        '{"items":[{"metadata":{"apiVersion":"v1alpha","kind":"namespaces","name":"b"}}]}',
    });
    expect([namesOf(loaded), loaded.problems]).toEqual([["a", "b"], []]);
  });

  test("each file once, past circles of links and paths that are missing", async () => {
    const folder = temporaryFolder({ "a.yaml": variable("a") });
    symlinkSync(".", join(folder, "again"));
    symlinkSync("loop", join(folder, "loop"));
    const missing = join(folder, "gone.yaml");
    const loaded = await loadManifests([missing, folder, join(folder, "a.yaml")]);
    expect([namesOf(loaded), messagesOf(loaded)]).toEqual([["a"], [`${missing} does not exist`]]);
  });

  test.each([
    ["UTF-8 with a mark", Buffer.from(`\uFEFF${variable("a")}`)],
    ["UTF-16LE", Buffer.from(`\uFEFF${variable("a")}`, "utf16le")],
    ["UTF-16BE without a mark", Buffer.from(variable("a"), "utf16le").swap16()],
  ])("%s", async (_, bytes) => {
    const { objects } = await load({ "a.yaml": bytes });
    expect(objects[0].spec.get("values")).toEqual(new Map([["word", "grüß"]]));
  });

  test("what was printed, as the same object", async () => {
    const metadata = "{name: a, namespace: n, labels: {v: 1.10, spare: true}}";
    const first = await load({ "a.yaml": manifest("Variable", "{values: {m: 0644}}", metadata) });
    const second = await load({ "a.yaml": printYaml(asDocument(first.objects[0])) });
    expect(second.objects[0].metadata.labels).toEqual({ v: "1.10", spare: "true" });
    expect(asDocument(second.objects[0])).toEqual(asDocument(first.objects[0]));
  });

  test("not an empty folder, nor a file over 16 MiB", async () => {
    expect(messagesOf(await load({}))).toEqual([expect.stringContaining("found no objects")]);
    const folder = temporaryFolder({ "a.yaml": "" });
    truncateSync(join(folder, "a.yaml"), 16 * 2 ** 20 + 1);
    expect(messagesOf(await loadManifests([folder]))).toEqual([expect.stringContaining("16 MiB")]);
  });
});

test("a file of things that are no objects gives 100 problems", async () => {
  expect((await load({ "a.yaml": "- a\n".repeat(500) })).problems).toHaveLength(100);
});

describe("a TaskBook's files", () => {
  const around = ["near.txt", "files/a", "files/b", "templates/t", "templates/sub/u", "vars/v"];

  test.each([
    ["{source: near.txt}", ["near.txt"]],
    ["{source: a}", ["files/a"]],
    ['{source: "{{ name }}"}', ["files/a", "files/b"]],
    ["{template: t}", ["templates/sub/u", "templates/t"]],
    ["{content: \"{% include 't' %}\"}", ["templates/sub/u", "templates/t"]],
    ["{source: ../outside}", []],
  ])("for %s", async (parameters, expected) => {
    const { objects, contents } = await load({
      ...Object.fromEntries(around.map((path) => [`book/${path}`, path])),
      outside: "outside",
      "book/a.yaml": manifest("TaskBook", `{steps: [{file: ${parameters}}]}`),
    });
    const files = Object.entries(objects[0].files!);
    expect(files.map(([path, digest]) => [path, contents.get(digest)?.toString()])).toEqual(
      [...expected, "vars/v"].map((path) => [path, path]),
    );
  });

  test("are refused over 64 MiB", async () => {
    const book = manifest("TaskBook", "{steps: [{file: {source: big}}]}");
    const folder = temporaryFolder({ "a.yaml": book, big: "" });
    truncateSync(join(folder, "big"), 64 * 2 ** 20 + 1);
    expect(messagesOf(await loadManifests([folder]))).toEqual([expect.stringContaining("64 MiB")]);
  });
});

test.each([
  [Buffer.from("a: 1\nb: grüß", "latin1"), ["2:6 this file is not valid UTF-8 text. Save"]],
  ["- hosts: all\n  tasks: []", ["1:3 expected an object, found a map with no kind. Give"]],
  [variable("a").replace("kind", "knid"), ['2:1 the object has no field "knid". Did you mean']],
  [variable("a").replace("kind: Variable\n", ""), ["1:1 the object has no kind. Add"]],
  [manifest("Varaible", "{}"), ['2:7 there is no kind "Varaible". Did you mean "Variable"?']],
  [manifest("Variable", "{}", "{}"), ['3:1 the object metadata needs a value for "name"']],
  [manifest("Namespace", "{}", "{name: a, namespace: b}"), ["3:32 a Namespace belongs to no"]],
  [manifest("TaskBook", "{step: []}"), ['4:8 TaskBook spec has no field "step". Did you mean']],
  [manifest("TaskBook", "{steps: a}"), ["4:15 TaskBook spec steps: expected a list, found text"]],
  [manifest("TaskBook", "{mode: manul, steps: []}"), ['4:14 TaskBook spec mode: "manul" is not']],
  [manifest("NodeGroup", "{selecter: a=b}"), ['4:8 NodeGroup spec has no field "selecter"']],
  [manifest("NodeGroup", "{}"), ["3:18 NodeGroup spec: it names no nodes"]],
  [
    manifest("NodeGroup", "{selector: {role: web}}"),
    ['4:18 NodeGroup spec selector: expected a label selector, found a map. Write it like "role'],
  ],
  [
    manifest("Variable", "{values: {a-b: 1, c-d: }}"),
    ['4:17 Variable spec values: "a-b" is not a variable', '4:25 Variable spec values: "c-d" is'],
  ],
  [
    manifest("Variable", "{priority: 1.5}"),
    ['4:18 Variable spec priority: expected a whole number, found "1.5"'],
  ],
  [
    manifest("Variable", "{priority: 99999999999999999999}"),
    ["4:18 Variable spec priority: it is too large. Use at most 1000000."],
  ],
  [manifest("Variable", "{target: {all: yes}}"), []],
  [manifest("Config", "{runs: {maxAge: 30}}"), ['4:23 Config spec runs.maxAge: "30" is not a']],
  [`${variable("a")}---\n${variable("a")}`, ['8:18 Variable "a" is defined twice, first at']],
  [
    `${manifest("Variable", "{valus: {}}", "{name: a b}").replace("v1alpha", "v1")}---\na: b: c`,
    ['1:13 the apiVersion "v1"', "3:18 the object metadata.name", "4:8 Variable spec", "6:4 this"],
  ],
])("explains %j", async (text, expected) => {
  const { problems, objects } = await load({ "a.yaml": text });
  const said = [...problems, ...checkSpecs(objects)]
    .map(({ at, message, remedy }) => `${at?.line}:${at?.column} ${message}. ${remedy}`)
    .sort();
  expect(said).toEqual(expected.map((start) => expect.stringContaining(start)));
});
