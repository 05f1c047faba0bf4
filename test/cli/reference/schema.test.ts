import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { allKinds } from "../../../apis/kinds/index.ts";
import { loadManifests } from "../../../apis/manifests/load.ts";
import { printYaml } from "../../../apis/manifests/print-yaml.ts";
import { asDocument } from "../../../apis/manifests/print.ts";
import { mapFromPlain } from "../../../apis/values/plain.ts";
import { manifestSchema, stepsFileSchema } from "../../../cli/reference/editor-schema.ts";
import { checkTaskBook } from "../../../engine/check.ts";
import { loadOwnModule } from "../../../engine/module/own.ts";
import { ownModulesIn } from "../../../engine/module/own/folder.ts";
import type { Module } from "../../../engine/module/module.ts";
import { MODULES } from "../../../modules/index.ts";
import { taskBookOf } from "../../engine/support/job.ts";
import { ok, ROOT, tend } from "../../support/cli.ts";
import { effort } from "../../support/effort.ts";
import { eventModule, problemsOf, validatorOf, yamlBlocks } from "./support.ts";

const flagged = validatorOf(manifestSchema(allKinds(), [...MODULES]));
const flaggedInSteps = validatorOf(stepsFileSchema([...MODULES]));

const object = (kind: string, spec = "", metadata = "name: a") =>
  `{apiVersion: v1alpha, kind: ${kind}, metadata: {${metadata}}, spec: ${spec}}`;
const step = (written: string) => object("TaskBook", `{steps: [${written}]}`);

const GOOD = [
  object("Namespace"),
  object("namespaces", "{}"),
  object("NODEGROUP", "{nodes: n1, selector: null}"),
  object("Node", "{roles: control, port: '7420', address: '::1'}", "name: 12"),
  object("Node", "", "name: a, namespace: null, labels: {a: true, b: 1.10, c: x}"),
  object("Config", "{runs: {keep: 5, maxAge: 1h30m}, daemon: null}"),
  object("Variable", "{target: {all: YES}, priority: -3, values: {a: null, b: [{c: 1}]}}"),
  object("ClusterVariable", "{computed: {a: {shell: b, value: [c], refresh: 1m, retry: {}}}}"),
  object("TaskBook", "{steps: [], handlers: [{listen: [a, '{{ b }}'], steps: [{log: c}]}]}"),
  object("Beacon", "{target: {all: true}, event: a, check: {service: nginx, secret: true}}"),
  object("Beacon", "{target: {all: true}, event: a, check: {watch: '{{ a }}'}, when: [b]}"),
  object("Event", "{type: a/b, summary: 404, data: [1]}"),
  "{metadata: {apiVersion: v1alpha, kind: Namespace, name: a}}",
  "{kind: null, apiVersion: v1alpha, metadata: {kind: Run, name: a}, spec: {taskBook: b}}",
  `[${object("Namespace")}]`,
  `{items: [${object("Namespace")}]}`,
  `---\n---\n${object("Namespace")}\n---\n`,
  object("TaskBook", "{steps: [], handlers: [{name: a, command: b}], vars: {a-b: 1}}"),
  ...[
    "{command: uptime}",
    "{command: true}",
    "{shell: {run: false, unless: true, cwd: null}}",
    "{command: {argv: [sleep, 1, true, '{{ a }}'], env: {A: 1, B: false}, readOnly: off}}",
    "{command: {argv: '{{ words }}', env: '{{ env }}', readOnly: '{% if a %}no{% endif %}'}}",
    "{file: {path: '{{ a }}/b', state: '{{ s }}', mode: 0644, owner: 33}}",
    "{file: {path: /a, state: absent}}",
    "{file: {path: /a, content: true, source: null, state: null}}",
    "{file: {path: /a, content: '{{ a }}', source: '{{ b }}'}}",
    "{line: {path: /a, match: a, state: absent}}",
    "{command: a, name: 1, when: true, loop: [1, {a: b}], as: b, register: c, vars: {d: 1}}",
    "{command: a, when: [a, false], failedWhen: 'no', loop: '{{ a }}', notify: '{{ a }}'}",
    "{command: a, timeout: '{{ t }}', ignoreErrors: '{{ i }}', when: null, as: null}",
    "{command: a, tags: 1, retry: {until: [a, b], attempts: '{{ n }}', every: 1s}}",
    "{steps: [{steps: [], rescue: null}], validate: true, always: [{log: null}], tags: [a]}",
    "{set: {a: null, b: '{{ c }}'}}",
    "{assert: {that: a, message: 1}}",
    "{fail: 1}",
    "{log: {a: [b]}}",
    "{flushHandlers: '{{ a }}'}",
  ].map(step),
];

const BAD = [
  "5",
  "{}",
  "[5]",
  `{items: [${object("Namespace", "{a: 1}")}]}`,
  "{kind: Namespace, metadata: {name: a}}",
  "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
  "{apiVersion: v1alpha, kind: null, metadata: {name: a}}",
  "{apiVersion: v1alpha, kind: TaskBook, metadata: {name: a}}",
  "{apiVersion: v1alpha, kind: Namespace, metadata: {name: a}, spce: {}}",
  "{apiVersion: v1alpha, kind: Namespace, metadata: {name: a}, files: {}}",
  "{metadata: {apiVersion: v1alpha, kind: variables, name: a}, spec: {valeus: {}}}",
  object("Namspace"),
  object("Namespace", "[]"),
  object("Namespace", "", "name: a b"),
  object("Namespace", "", "name: a, namespace: b"),
  object("Namespace", "", "name: a, lables: {}"),
  object("Namespace", "", "name: a, labels: {a: [b]}"),
  object("NodeGroup", "{}"),
  object("Node", "{roles: [boss]}"),
  object("Node", "{port: 70000}"),
  object("Config", "{runs: {maxAge: 30}}"),
  object("Config", "{runs: {keep: '{{ n }}'}}"),
  object("Variable", "{target: {}}"),
  object("Variable", "{target: {all: maybe}}"),
  object("Variable", "{priority: 1.5}"),
  object("Variable", "{computed: {a: {refresh: 1m}}}"),
  object("Variable", "{computed: {a: {command: b, notify: c}}}"),
  object("Variable", "{computed: {a: {directory: {path: /a}}}}"),
  object("Variable", "{values: {a-b: 1}}"),
  object("Beacon", "{target: {all: true}, event: a, check: {directory: {path: /a}}}"),
  object("Beacon", "{target: {all: true}, event: a, check: {service: {name: a, action: restart}}}"),
  object("TaskBook", "{steps: {command: a}}"),
  object("TaskBook", "{steps: [], mode: often}"),
  object("TaskBook", "{steps: [], handlers: [{command: a}]}"),
  object("TaskBook", "{steps: [], handlers: [{name: a, comand: b}]}"),
  ...[
    "uptime",
    "{name: a}",
    "{fiel: {path: /a}}",
    "{command: a, shell: b}",
    "{command: null}",
    "{command: [a]}",
    "{command: {cwd: /a}}",
    "{command: {run: a, argv: [b]}}",
    "{command: {run: a, env: {A: [1]}}}",
    "{command: a, creates: /b}",
    "{command: a, timeout: soon}",
    "{command: a, loop: users}",
    "{command: a, when: 1}",
    "{command: a, when: {a: b}}",
    "{command: a, register: '{{ a }}'}",
    "{command: a, vars: '{{ a }}'}",
    "{command: a, listen: b}",
    "{command: a, rescue: []}",
    "{file: {path: /a, content: a}, validate: b %s}",
    "{steps: '{{ a }}'}",
    "{steps: [], rescue: [{comand: a}]}",
    "{command: a, retry: 3}",
    "{command: a, retry: {attempts: 0}}",
    "{command: a, log: b}",
    "{set: {a-b: 1}}",
    "{assert: {message: a}}",
    "{fail: [a]}",
    "{flushHandlers: now}",
    "{file: /a}",
    "{file: {content: a}}",
    "{file: {path: /a}}",
    "{file: {path: a, content: a}}",
    "{file: {path: 5, content: a}}",
    "{file: {path: /a, content: [a]}}",
    "{file: {path: /a, content: a, onwer: b}}",
    "{file: {path: /a, content: a, state: gone}}",
    "{line: {path: /a, state: absent}}",
    "{line: {path: /a, line: a, after: b, before: c}}",
  ].map(step),
];

describe("the schema and tend's checker", () => {
  test.each(GOOD)("both accept %s", async (manifest) => {
    expect(await problemsOf(manifest)).toEqual([]);
    expect(flagged(manifest)).toEqual([]);
  });

  test.each(BAD)("both refuse %s", async (manifest) => {
    expect(await problemsOf(manifest)).not.toEqual([]);
    expect(flagged(manifest)).not.toEqual([]);
  });

  test.each([...MODULES])("agree on each generated $name step that tend accepts", (module) => {
    const scalar = fc.constantFrom(null, true, 0, 644, 1.5, "", "a", "/a", "No", "absent", "a %s");
    // The checker leaves a list or a map that holds a template to the run, even where text is due.
    const value = fc.oneof(
      { arbitrary: scalar, weight: 4 },
      fc.constant("{{ a }}"),
      fc.array(scalar, { maxLength: 2 }),
      fc.record({ a: scalar }),
    );
    const names = Object.keys(module.parameters);
    const change = fc.tuple(fc.constantFrom(...(names.length > 0 ? names : ["stray"])), value);
    const written = exampleCalls(module);
    const call = fc
      .tuple(fc.constantFrom(...written), fc.array(change, { maxLength: 2 }))
      .map(([example, changes]) => ({ ...example, ...Object.fromEntries(changes) }));

    const accepted = fc
      .sample(fc.oneof(call, call, value), { seed: 1, numRuns: effort(160, 400) })
      .map((parameters) => JSON.stringify([{ [module.name]: parameters }]))
      .filter(
        (steps) => checkTaskBook(taskBookOf(`steps: ${steps}`), MODULES).problems.length === 0,
      );
    expect(accepted.length).toBeGreaterThan(effort(8, 20));
    expect(accepted.filter((steps) => flaggedInSteps(steps).length > 0)).toEqual([]);
  });
});

/** The parameters of the steps in a module's example. */
function exampleCalls({ name, example, shorthand = "" }: Module): object[] {
  const calls = parse(example).map((written) => written[name]);
  return calls.filter(Boolean).map((it) => (typeof it === "object" ? it : { [shorthand]: it }));
}

function filesIn(folder: string, wanted: RegExp) {
  const paths = readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" });
  return paths.map((path) => join(folder, path)).filter((path) => wanted.test(path));
}

test.each(filesIn("examples", /^(?!.*\/(files|templates|vars)\/).*\.ya?ml$/))(
  "%s is valid",
  (path) => {
    const own = join(ROOT, dirname(path), "modules");
    const inManifest = existsSync(own)
      ? validatorOf(manifestSchema(allKinds(), [...MODULES, ...ownModulesIn(own)]))
      : flagged;
    const validator = path.includes("/steps/") ? flaggedInSteps : inManifest;
    expect(validator(readFileSync(join(ROOT, path), "utf8"))).toEqual([]);
  },
);

test("the manual's manifests and steps are valid", () => {
  const blocks = ["README.md", ...filesIn("docs", /\.md$/)].flatMap((path) =>
    yamlBlocks(readFileSync(join(ROOT, path), "utf8")).map((block) => ({ path, block })),
  );
  const manual = readFileSync(join(ROOT, "docs", "own-modules.md"), "utf8");
  const [, text = "", path = ""] = /^```js\n(\/\/ (\S+)\n.*?)^```/ms.exec(manual) ?? [];
  const inSteps = validatorOf(stepsFileSchema([...MODULES, loadOwnModule({ path, text })]));
  const wrongIn = (block: string) => {
    if (/^ *kind: /m.test(block)) return [flagged(block)];
    return /^(- |steps:|params:)/m.test(block) ? [inSteps(block)] : [];
  };
  const checked = blocks.flatMap((it) => wrongIn(it.block).map((wrong) => ({ ...it, wrong })));
  expect(checked.length).toBeGreaterThan(allKinds().length + MODULES.names().length);
  expect(checked.filter(({ wrong }) => wrong.length > 0)).toEqual([]);
});

test("what `tend get -o yaml` prints is valid", async () => {
  const { objects } = await loadManifests([join(ROOT, "examples", "hello")]);
  const stored = {
    uuid: "u",
    generation: 2,
    resourceVersion: "1.5",
    createdAt: "2025-01-01T00:00:00Z",
  };
  const items = objects.map((it) =>
    asDocument({ ...it, metadata: { ...it.metadata, ...stored }, status: mapFromPlain({ a: 1 }) }),
  );
  const printed = printYaml(mapFromPlain({ items }));
  expect(printed).toContain("files:");
  expect(flagged(printed)).toEqual([]);
});

test.each([
  ["[{command: a}]", true],
  ["{params: {a: null}, steps: [{log: a}], handlers: [{name: a, listen: b, shell: c}]}", true],
  ["[{steps: [{steps: [{command: a}], always: [{fail: b}]}]}]", true],
  ["[{steps: [{steps: [{command: a}], always: [{fial: b}]}]}]", false],
  ["{parms: {}, steps: []}", false],
  [object("Namespace"), false],
])("as a file of steps, %s is valid: %s", (file, isValid) => {
  expect(flaggedInSteps(file).length === 0).toBe(isValid);
});

test("a new module needs nothing but its definition", () => {
  const wrong = validatorOf(stepsFileSchema([...MODULES, eventModule]));
  expect(wrong("[{event: a}, {event: [a, b]}, {event: {type: a, level: 2, copies: '3'}}]")).toEqual(
    [],
  );
  for (const call of ["null", "{level: 1}", "{type: a, level: 3}", "{type: a, copies: 0}"]) {
    expect(wrong(`[{event: ${call}}]`), call).not.toEqual([]);
  }
});

describe("tend schema", () => {
  const printed = async (...args: string[]) =>
    JSON.parse((await ok(tend(["schema", ...args]))).stdout);

  test("gives editors descriptions, defaults and choices", async () => {
    const { $schema, definitions } = await printed();
    expect($schema).toContain("draft-07");
    expect(definitions["module.file"].properties.state).toMatchObject({
      description: "Whether it should exist.",
      default: "present",
      anyOf: [{ enum: ["present", "absent"] }, expect.anything()],
    });
  });

  test("narrows to one kind, or to steps", async () => {
    const wrong = validatorOf(await printed("nodegroups"));
    expect(wrong(object("NodeGroup", "{nodes: a}"))).toEqual([]);
    expect(wrong(object("Namespace"))).not.toEqual([]);
    expect(validatorOf(await printed("steps"))("[{command: a}]")).toEqual([]);
  });

  test("covers a folder of the user's own modules", async () => {
    const folder = join(ROOT, "examples", "own-module", "modules");
    const wrong = validatorOf(await printed("steps", "--modules", folder));
    expect(wrong("[{jsonKey: {path: /a, key: b}}]")).toEqual([]);
    expect(wrong("[{jsonKey: {path: /a, kye: b}}]")).not.toEqual([]);
  });

  test("suggests the kind that was meant", async () => {
    const stderr = expect.stringContaining('Did you mean "TaskBook"?');
    expect(await tend(["schema", "taskbok"])).toMatchObject({ status: 2, stdout: "", stderr });
  });
});
