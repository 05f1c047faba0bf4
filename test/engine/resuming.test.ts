import { cpSync, existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import type { NodeReport } from "../../apis/report.ts";
import { Suspended } from "../../engine/module/host.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { logsOf, statuses, treeOf, workbench } from "./support/workbench.ts";

const RESUMABLE = { job: { isResumable: true } };

/** Every command leaves a line, and the conditions would come out otherwise if tested again. */
const EVERYTHING = `
steps:
- file: {path: "{{ root }}/conf", content: "a=1\\n"}
  notify: reload
  register: conf
- {stat: {path: "{{ root }}/made"}, register: before}
- set: {word: "{{ 'fresh' if not before.exists else 'stale' }}"}
- shell: echo make >> {{ root }}/log; touch {{ root }}/made; echo '{{ '{{' }} 6*7 }}'
  when: not before.exists
  register: made
- include: part.yaml
  loop: [x, y]
  vars: {name: "{{ item }}-{{ word }}"}
- flushHandlers: true
- steps:
  - file: {path: "{{ root }}/bad", content: bad}
    notify: never
  validate: "false"
  rescue:
  - shell: echo rescue >> {{ root }}/log
  always:
  - file: {path: "{{ root }}/conf2", content: "{{ made.stdout }} {{ conf.changed }}"}
    notify: reload
- steps:
  - shell: echo try >> {{ root }}/log; test $(grep -c try {{ root }}/log) = 2
  retry: {attempts: 3, every: 1ms}
- file: {path: "{{ root }}/made", state: absent}
- log: "{{ word }}"
handlers:
- {name: reload, shell: "echo reload >> {{ root }}/log"}
- {name: never, shell: "echo never >> {{ root }}/log"}
`;
const files = {
  "steps/part.yaml": `
params: {name: null}
steps:
- {shell: "echo {{ name }} >> {{ root }}/log", notify: own}
handlers:
- {name: own, shell: "echo own-{{ name }} >> {{ root }}/log"}
`,
};

const outline = ({ status, steps }: NodeReport) => [status, ...steps.map((it) => it.status)];
const linesOf = (path: string) =>
  existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : [];

/** Leaves the host and the journal as a kill would, just before or after the nth commit. */
async function cutOff(
  { engine, apply, folder }: ReturnType<typeof workbench>,
  nth: number,
  isAfter: boolean,
) {
  const { journal } = engine.estate;
  const commit = journal.commit.bind(journal);
  const snapshot = join(temporaryFolder(), "snapshot");
  let count = 0;
  const spy = vi.spyOn(journal, "commit").mockImplementation((work) => {
    if (++count < nth) return commit(work);
    if (count === nth && isAfter) commit(work);
    if (count === nth) cpSync(folder, snapshot, { recursive: true });
    throw new Suspended();
  });
  await apply(EVERYTHING, { files, ...RESUMABLE }).catch(() => undefined);
  spy.mockRestore();
  if (count < nth) return false;
  await engine.close();
  rmSync(folder, { recursive: true });
  renameSync(snapshot, folder);
  return true;
}

async function undisturbed() {
  const bench = workbench();
  const { report, reads } = await bench.run(EVERYTHING, { files, ...RESUMABLE });
  const drift = await bench.drift();
  return { report, reads, drift, tree: treeOf(bench.root), log: linesOf(bench.path("log")) };
}

test("a run that is cut off at any commit resumes to the same end, or says what is unknown", async () => {
  const whole = await undisturbed();
  expect(whole.log.join(" ")).toBe(
    "make x-fresh y-fresh own-x-fresh own-y-fresh reload rescue try try reload",
  );
  const endings = { resumed: 0, unknown: 0 };
  for (let point = 2; ; point++) {
    const bench = workbench();
    if (!(await cutOff(bench, point >> 1, point % 2 === 1))) break;
    const { report, reads } = await bench.run(EVERYTHING, { files, ...RESUMABLE });
    const log = linesOf(bench.path("log"));
    if (report.unknown > 0) {
      endings.unknown++;
      expect(report).toMatchObject({ status: "failed", unknown: 1 });
      expect(log, `at ${point}`).toEqual(whole.log.slice(0, log.length));
      continue;
    }
    endings.resumed++;
    expect(treeOf(bench.root), `at ${point}`).toEqual(whole.tree);
    expect(outline(report), `at ${point}`).toEqual(outline(whole.report));
    expect(reads).toEqual(whole.reads);
    expect(await bench.drift()).toEqual(whole.drift);
    await bench.revert("site-1");
    expect(Object.keys(treeOf(bench.root)), `at ${point}`).toEqual(["log", "made"]);
  }
  expect(endings.resumed).toBeGreaterThan(20);
  // Just after the entry that announces a command, and just before the one that ends it.
  expect(endings.unknown).toBe(2 * whole.log.length);
});

test("a run that is suspended at every step gets to the end, and repeats nothing", async () => {
  const whole = await undisturbed();
  const bench = workbench();
  let report: NodeReport | undefined;
  let lives = 0;
  while (!report && ++lives < 100) {
    const stopper = new AbortController();
    let steps = 0;
    const onProgress = () => void (++steps >= lives && stopper.abort());
    const options = { files, ...RESUMABLE, stopping: stopper.signal, onProgress };
    report = await bench.apply(EVERYTHING, options).catch(() => undefined);
  }
  expect(lives).toBeGreaterThan(15);
  expect(report && outline(report)).toEqual(outline(whole.report));
  expect(report && logsOf(report)).toEqual(["fresh"]);
  expect(treeOf(bench.root)).toEqual(whole.tree);
});

const FAILING = `
steps:
- {shell: "echo first >> {{ root }}/log; echo token", register: first, notify: reload}
- shell: echo {{ item }} >> {{ root }}/log; test {{ item }} = a -o -e {{ root }}/fixed
  loop: [a, b, c]
- log: "{{ first.stdout | trim }}"
handlers:
- {name: reload, shell: "echo reload >> {{ root }}/log"}
`;
const retrying = (run: string, ...retries: string[]) => ({
  run,
  job: { isResumable: true, retries },
});

test("a retry goes on from the item that failed, with what was registered and notified", async () => {
  const bench = workbench();
  await bench.apply(FAILING, RESUMABLE);
  expect((await bench.apply(FAILING, retrying("site-2", "site-1"))).status).toBe("failed");
  bench.write("fixed", "");
  const report = await bench.apply(FAILING, retrying("site-3", "site-2", "site-1"));
  expect(logsOf(report)).toEqual(["token"]);
  expect(linesOf(bench.path("log")).join(" ")).toBe("first a b b b c reload");
});

test("a retry starts over where a rescue, or a later run, may have undone what came before", async () => {
  const bench = workbench();
  const guarded = `
steps:
- shell: echo before >> {{ root }}/log
- steps:
  - shell: echo drain >> {{ root }}/log
  - command: test -e {{ root }}/fixed
  always:
  - shell: echo enable >> {{ root }}/log
`;
  await bench.apply(guarded, RESUMABLE);
  await bench.apply(guarded, retrying("site-2", "site-1"));
  expect(linesOf(bench.path("log")).join(" ")).toBe("before drain enable drain enable");

  rmSync(bench.path("log"));
  await bench.apply(guarded, retrying("site-3", "site-1"));
  expect(linesOf(bench.path("log")).join(" ")).toBe("before drain enable");
});

test("verify is tried until it passes, after the handlers, and only its last try is reported", async () => {
  const bench = workbench();
  const spec = (check: string, timeout: string) => `
rollout:
  verifyTimeout: ${timeout}
  verify: [{shell: "${check}"}]
steps: [{shell: "true", notify: start}]
handlers: [{name: start, shell: "echo started > {{ root }}/log"}]
`;
  const third = "echo try >> {{ root }}/log; test $(wc -l < {{ root }}/log) = 4";
  expect(statuses(await bench.apply(spec(third, "1m")))).toBe("changed changed unchanged");
  expect(statuses(await bench.plan(spec("false", "1m")))).toBe("changed changed");

  const { problem } = await bench.apply(spec("echo sick; false", "500ms"));
  expect(problem?.message).toMatch(/^"verify" did not pass within 500ms: .*\nsick$/);
});

test("on a host that is alone, `once: cluster` is kept, also when steps are added before it", async () => {
  const bench = workbench();
  const spec = (before: string) => `
steps:
${before}
- {shell: "echo made >> {{ root }}/log; echo $$", once: cluster, serial: 1, barrier: true, register: id}
- log: "{{ id.stdout | trim }} {{ id.changed }}"
`;
  const [id] = logsOf(await bench.apply(spec("")))
    .join()
    .split(" ");
  expect(logsOf(await bench.apply(spec("- {shell: 'true', once: run}")))).toEqual([`${id} False`]);
  expect(bench.read("log")).toBe("made\n");
});

test("waiting for a turn and for a slot uses up none of a group's time limit", async () => {
  let now = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const ask = async () => ((now += 3_600_000), { answer: {} });
  const spec = `steps: [{serial: 1, timeout: 1m, steps: [{command: "true"}, {command: "true"}]}]`;
  expect(statuses(await workbench().apply(spec, { coordinator: { ask } }))).toBe("changed changed");
});

test("a group that has ignored a failure is not kept for good", async () => {
  const bench = workbench();
  const spec = `steps: [{once: cluster, steps: [{command: "cat {{ root }}/key", ignoreErrors: true}]}]`;
  expect(statuses(await bench.apply(spec))).toBe("failed");
  bench.write("key", "");
  expect(statuses(await bench.apply(spec))).toBe("changed");
  expect(statuses(await bench.apply(spec))).toBe("unchanged");
});
