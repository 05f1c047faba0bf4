import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { logsOf, statuses, workbench } from "../engine/support/workbench.ts";

function isRunning(pid: number) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("a failure carries the exit status and the end of stderr", async () => {
  const { apply } = workbench();
  const { problem } = await apply("steps:\n- shell: seq 1000 > /dev/stderr; exit 7");
  expect(problem).toMatchObject({ code: "StepFailed", at: { line: 2 } });
  expect(problem?.message).toMatch(/^the command exited with status 7\n981\n[^]*\n1000$/);
});

test("a missing program and a signal have the statuses that a shell gives", async () => {
  const { apply } = workbench();
  const { steps } = await apply(`steps:
    - {command: /no/such/program, ignoreErrors: true}
    - {command: false, ignoreErrors: true}
    - shell: kill -TERM $$`);
  expect(steps.map((step) => /status (\d+)/.exec(step.problem?.message ?? "")?.[1])).toEqual([
    "127",
    "1",
    "143",
  ]);
});

test("a script's background job is not waited for, and can go on printing", async () => {
  const { apply, path, read } = workbench();
  const report = await apply(`steps:
    - shell:
        cwd: "{{ root }}"
        run: (for i in $(seq 600); do test -e go && break; sleep 0.05; done; echo late && touch done) & echo started
      register: script
    - file: {path: "{{ root }}/out", content: "{{ script.stdout }}"}`);
  expect(statuses(report)).toBe("changed changed");
  expect([read("out"), existsSync(path("done"))]).toEqual(["started", false]);
  writeFileSync(path("go"), "");
  await expect.poll(() => existsSync(path("done"))).toBe(true);
});

test("cancelling ends the whole tree, and keeps the output", async () => {
  const { apply, path, read } = workbench();
  const cancel = new AbortController();
  onTestFinished(() => cancel.abort());
  const events: boolean[] = [];
  const running = apply(
    `steps:
    - shell:
        cwd: "{{ root }}"
        run: |
          echo partial
          (sleep 60 & echo $! >> pids)
          (setsid sleep 60 & echo $! >> pids)
          setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 60' &
          wait
      ignoreErrors: true
      failedWhen: false
    - command: true`,
    { signal: cancel.signal, onProcess: (_, isStarted) => events.push(isStarted) },
  );
  const pids = () => (existsSync(path("pids")) ? read("pids").trim().split("\n").map(Number) : []);
  await expect.poll(() => pids().length).toBe(3);
  cancel.abort();

  const report = await running;
  expect(statuses(report)).toBe("failed");
  expect(report.problem?.message).toMatch(/was cancelled.*\npartial$/);
  expect(pids().filter(isRunning)).toEqual([]);
  expect(events).toEqual([true, false]);
});

test("a time limit fails the step, whatever failedWhen says", async () => {
  const { apply } = workbench();
  const report = await apply("steps: [{command: sleep 60, timeout: 50ms, failedWhen: false}]");
  expect(report.problem?.code).toBe("Timeout");
});

test("a time limit ends a shell's grandchildren too, and keeps what it printed", async () => {
  const { apply, read } = workbench();
  const report = await apply(`steps:
    - shell: {cwd: "{{ root }}", run: "echo partial; (sleep 60 & echo $! > pid); sleep 60"}
      timeout: 2s`);
  expect(report.problem?.message).toMatch(/time limit\npartial$/);
  expect(isRunning(Number(read("pid")))).toBe(false);
});

test("output is cut at its limit, and the report says so", async () => {
  const { apply } = workbench();
  const report = await apply(`steps:
    - shell: yes 0123456789abcde | head -c 17000000
      failedWhen: result.stdout_lines | length != 1048576`);
  expect(report.steps).toMatchObject([{ status: "changed", note: "its output was cut at 16 MiB" }]);
});

test("user runs a command as that user, or not at all", async () => {
  const { apply } = workbench();
  const report = await apply(`steps:
    - shell: {run: 'echo "$(id -un) $USER" > /dev/stdout', user: daemon}
      failedWhen: result.stdout != "daemon daemon"`);
  expect(report.status).toBe(process.geteuid?.() === 0 ? "succeeded" : "failed");
});

test("expand fills in variables and homes, and finds wildcards among planned files too", async () => {
  const { apply, plan } = workbench({ "old/.a.log": "" });
  const spec = `steps:
    - {command: {run: echo $A ~/b $UNSET, expand: true}, env: {A: a, HOME: /h}, register: on}
    - {command: echo $A ~/b, env: {A: a}, register: off}
    - command: {run: "true", creates: "{{ root }}/*/*.log", expand: true}
    - file: {path: "{{ root }}/old/b.log", content: ""}
    - command: {run: "true", creates: "{{ root }}/*/*.log"}
    - log: "{{ on.stdout }}, {{ off.stdout }}"`;
  const guarded = `steps:
    - file: {path: "{{ root }}/old/c.new", content: ""}
    - command: {run: "true", cwd: "{{ root }}", creates: "o?d/*.new", expand: true}`;
  expect(statuses(await plan(guarded))).toBe("changed unchanged");
  const report = await apply(spec);
  expect(statuses(report)).toBe("changed changed changed changed changed unchanged");
  expect(logsOf(report)).toEqual(["a /h/b $UNSET, $A ~/b"]);
});

test("a script runs from a file that is gone afterwards, and its status is the step's", async () => {
  const { apply } = workbench();
  const report = await apply(`steps:
    - script: {content: "#!/bin/sh\\necho $0 $1; exit 3", args: "{{ '$(a) b' }}", details: true}
      register: ran
      ignoreErrors: true
    - log: "{{ ran.rc }} {{ ran.stdout }} {{ ran.delta }}"`);
  const [, path = ""] = /^3 (\S+) \$\(a\) b 0:00:\d\d\.\d{6}$/.exec(logsOf(report).join()) ?? [];
  expect([path, existsSync(path)]).toEqual([expect.stringContaining("tend-script"), false]);
});
