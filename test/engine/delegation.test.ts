import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { expect, test } from "vitest";
import type { Plea, Reply } from "../../apis/pleas.ts";
import { serve } from "../../engine/delegation/guest.ts";
import type { Commission } from "../../engine/delegation/messages.ts";
import { taskBookOf, type Files } from "./support/job.ts";
import { logsOf, statuses, treeOf, workbench } from "./support/workbench.ts";

const LOST = { code: "StepFailed", message: "tend stopped on n2", remedy: "" } as const;

interface Circumstances {
  files?: Files;
  isPlan?: boolean;
  /** Stands for an asking node that is at fault. */
  alter?: (commission: Commission) => Commission;
  /** The node that the step ends up on. */
  host?: string;
  losesChanges?: boolean;
}

/** Two engines, and the least that a cluster does between them. */
function pair(start: Files = {}) {
  const [asker, other] = [workbench(start), workbench()];
  const pleas: Plea[] = [];
  const run = (spec: string, given: Circumstances = {}) => {
    const { files, isPlan = false, alter = (it) => it, host, losesChanges } = given;
    const answers = new Map<string, object>();
    const ask = async (plea: Plea): Promise<Reply> => {
      pleas.push(plea);
      if (plea.kind === "collect") return { answer: answers.get(plea.key) ?? {} };
      if (plea.kind !== "delegate") return { answer: {} };
      const commission = alter(JSON.parse(plea.commission));
      const taskBook = taskBookOf(spec, files);
      const guest = { series: asker.root, groups: { db: ["n2"] }, isPlan, taskBook, commission };
      const options = { signal: new AbortController().signal };
      const verdict = await serve(
        { ...guest, node: host ?? plea.node },
        other.engine.estate,
        options,
      );
      const isLost = losesChanges && commission.mayChange;
      answers.set(plea.key, {
        hasStarted: true,
        ...(isLost ? { loss: LOST } : { verdict: JSON.stringify(verdict) }),
      });
      return { answer: {} };
    };
    return asker.run(spec, { files, isPlan, coordinator: { ask } });
  };
  const apply = async (spec: string, given?: Circumstances) => (await run(spec, given)).report;
  const sent = () => pleas.flatMap((it) => (it.kind === "delegate" ? it.commission : []));
  return { ...asker, other, run, apply, pleas, sent };
}

test("the other node renders with what the step read here, and nothing else is sent", async () => {
  const { run, read, sent } = pair({ braces: "{{ 6*7 }}" });
  const files = {
    "templates/t":
      "{{ node.name }} {{ node.labels.role }} {{ groups | list }} {{ me.name }} {% include 'u' %}",
    "templates/u": "{{ out.stdout }} {{ version }} {{ broken | default('none') }}",
  };
  const { report, reads } = await run(
    `
vars: {unread: private, version: 1.10, broken: "{{ missing }}", me: "{{ node }}"}
steps:
  - {command: "cat {{ root }}/braces", register: out}
  - {file: {path: "{{ root }}/f", template: t}, node: n2}`,
    { files },
  );

  expect(report.steps[1]).toMatchObject({ status: "changed", note: "on n2" });
  expect(read("f")).toBe("n1 web ['db', 'web'] n1 {{ 6*7 }} 1.10 none");
  expect(sent().join()).not.toContain("private");
  expect(reads).toEqual(expect.arrayContaining(["file:templates/u", "var:version", "label:role"]));
});

test("conditions, retries, results and handlers stay on the asking node", async () => {
  const { apply, sent } = pair();
  const report = await apply(`
steps:
  - {command: "false", node: n2, when: false}
  - shell: "echo >> {{ root }}/count; wc -l < {{ root }}/count; false"
    node: n2
    register: count
    failedWhen: result.rc != 1
    retry: {until: result.stdout == '2', every: 1ms}
    notify: tell
handlers:
  - {name: tell, log: "{{ count.stdout }} after {{ count.attempts }}"}`);

  expect(statuses(report)).toBe("skipped changed unchanged");
  expect(logsOf(report)).toEqual(["2 after 2"]);
  expect(sent().filter((it) => JSON.parse(it).mayChange)).toHaveLength(2);
});

test("the asking node takes its slot before a change, and none otherwise; neither owns it", async () => {
  const { apply, pleas, write, drift, other } = pair();
  const spec = 'steps: [{file: {path: "{{ root }}/f", content: a}, node: n2}]';

  await apply(spec);
  expect(
    pleas
      .splice(0)
      .map(({ kind }) => kind)
      .join(),
  ).toBe("delegate,collect,slot,delegate,collect");
  await apply(spec);
  expect(pleas.map(({ kind }) => kind).join()).toBe("delegate,collect");
  write("f", "b");
  expect([await drift(), await other.drift()]).toEqual([[], []]);
});

test("the steps and handlers of an included file go to each node that it is included for", async () => {
  const { apply } = pair();
  const files = {
    "s.yaml": "{steps: [{command: 'true', notify: h}], handlers: [{name: h, command: 'true'}]}",
  };
  const report = await apply('steps: [{include: s.yaml, loop: [n2, n3, n1], node: "{{ item }}"}]', {
    files,
  });

  const places = ["on n2", "on n3", undefined];
  expect(report.steps.map(({ note }) => note)).toEqual([...places, ...places]);
});

test("a plan is a plan there too, whose steps see each other", async () => {
  const { apply, path } = pair();
  const report = await apply(
    `
steps:
  - node: n2
    steps:
      - directory: {path: "{{ root }}/d"}
      - file: {path: "{{ root }}/d/f", content: a}
      - {stat: "{{ root }}/d/f", register: f}
      - log: "{{ f.exists }}"
      - command: touch {{ root }}/d/g
      - read: "{{ root }}/d/g"`,
    { isPlan: true },
  );

  expect(statuses(report)).toBe("changed changed unchanged unchanged changed unknown");
  expect([logsOf(report), existsSync(path("d"))]).toEqual([["True"], false]);
});

test("a secret stays one on the other node", async () => {
  const { apply, root } = pair({ vault: "swordfish" });
  const report = await apply(`
steps:
  - {read: "{{ root }}/vault", register: pw, secret: true}
  - {file: {path: "{{ root }}/f", content: "pass={{ pw.content }}"}, node: n2}`);

  expect(treeOf(root)["f"]).toBe("600 pass=swordfish");
  expect(report.steps[1]?.diff).toContain("+pass=[secret]");
});

test("a secret step's plan says where it would run, but not what", async () => {
  const spec = 'steps: [{command: "login q7", name: in, node: n2, secret: true}]';
  const report = await pair().apply(spec, { isPlan: true });
  expect(report.steps[0]?.note).toBe("would run: [secret]; on n2");
});

test.each<[string, string, Circumstances]>([
  ["is for another node", "n2", { host: "n3" }],
  ["is for a member of another group", "{{ groups.db[0] }}", { host: "n3" }],
  ["is for a name of another form", "n{{ two }}", { host: "db2" }],
  ["is none of the delegated ones", "n2", { alter: (it) => ({ ...it, step: 1 }) }],
  ["is another than the one meant", "n2", { alter: (it) => ({ ...it, mark: "shell" }) }],
])("a node refuses a step that %s", async (_, node, circumstances) => {
  const { apply, root } = pair();
  const spec = `
vars: {two: 2}
steps: [{command: "touch {{ root }}/a", node: "${node}"}, {command: "touch {{ root }}/b"}]`;

  expect((await apply(spec, circumstances)).problem?.code).toBe("Denied");
  expect(treeOf(root)).toEqual({});
});

test("a change that was not reported is unknown, and nothing tries it again", async () => {
  const { apply, read } = pair();
  const report = await apply(
    `
steps:
  - retry: {every: 1ms}
    ignoreErrors: true
    rescue: [{log: rescued}]
    steps: [{shell: "echo >> {{ root }}/count", node: n2, retry: {every: 1ms}, ignoreErrors: true}]`,
    { losesChanges: true },
  );

  expect([report.status, statuses(report), read("count")]).toEqual(["failed", "unknown", "\n"]);
});

test("a change on another node is refused in a group that could not restore it", async () => {
  const step = '{file: {path: "{{ root }}/f", content: a}, node: n2}';
  const report = await pair().apply(`steps: [{validate: "true", steps: [${step}]}]`);
  expect(report.problem?.message).toContain("could not be restored");
});

test("a host that is alone takes only its own name", async () => {
  const steps = ["n1", hostname(), "n2"].map((node) => ({ command: "true", node }));
  const report = await workbench().apply(JSON.stringify({ steps }));
  expect(statuses(report)).toBe("changed changed failed");
  expect(report.problem?.message).toContain("this host is in no cluster");
});

test("the other node takes env from the TaskBook, and refuses a step without what is around it", async () => {
  const { apply } = pair();
  const spec = `
steps:
  - {command: "true", env: {A: other}}
  - env: {A: "{{ word }}"}
    vars: {word: outer}
    steps: [{shell: "echo $A $B", env: {B: own}, node: n2, register: said}]
  - log: "{{ said.stdout }}"`;
  expect(logsOf(await apply(spec))).toEqual(["outer own"]);

  for (const forged of [[], [{ step: 0, variables: [] }]]) {
    const alter = (it: Commission) => ({ ...it, surrounders: [...forged, it.surrounders![1]!] });
    expect((await apply(spec, { alter })).problem?.code).toBe("Denied");
  }
});
