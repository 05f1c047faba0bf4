import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MiB } from "../../apis/limits.ts";
import { markOf } from "../../modules/programs/mark.ts";
import { outputFiles, readOutput } from "../../modules/programs/output.ts";
import { logsOf } from "../engine/support/workbench.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { hostWith } from "./support.ts";

const IDLE = "exec sleep 60";

function setUp() {
  const host = hostWith();
  const specOf = (...steps: string[]) =>
    `prune: all\n${steps.length > 0 ? host.specOf(...steps) : "steps: []"}`;
  const run = async (name: string, ...steps: string[]) => {
    const report = await host.apply(specOf(...steps), { run: name });
    expect(report.problem).toBeUndefined();
    return report;
  };
  onTestFinished(async () => void (await run("last", "process: {name: web, state: absent}")));
  const pid = (file = "pid") => Number(host.read(file));
  return { ...host, run, pid, log: () => readOutput(host.path("log"), undefined, MiB).text };
}

function web(script: string, more = "") {
  const command = JSON.stringify(["sh", "-c", script]);
  return `process: {name: web, command: ${command}, cwd: "@/", log: @/log, pidFile: @/pid, ${more}}`;
}

const runs = (pid: number) => markOf(pid) !== undefined;

test("starts a program, replaces it when a value changes, and goes back on a revert", async () => {
  const host = setUp();
  const saying = (word: string) => web(`echo "$WORD"; ${IDLE}`, `env: {WORD: "${word}"}`);
  expect(await host.converge(saying("it's $one"))).toContain("new process web");
  const first = host.pid();

  const [{ diff }] = (await host.run("second", saying("two"))).steps;
  expect(diff).toContain("+env WORD, with a new value");
  expect(diff).not.toMatch(/\$one|two/);
  expect([runs(first), runs(host.pid())]).toEqual([false, true]);
  await expect.poll(host.log).toContain("two");

  expect(await host.revert("second")).toMatchObject({ status: "succeeded", changed: 1 });
  const ended = "tend: was killed by SIGTERM";
  await expect.poll(host.log).toBe(`it's $one\n${ended}\ntwo\n${ended}\nit's $one\n`);
  expect(statSync(host.path("log")).mode & 0o777).toBe(0o600);
});

test("the program has nothing of tend's but a few variables, and outlives it", async () => {
  const host = setUp();
  const step = "process: {name: web, command: [sleep, 60], pidFile: @/pid, env: {A: 1}}";
  const { status } = host.applyInChild(host.specOf(step), ["env", "TZ=UTC", "PRIVATE=1"]);
  expect(status).toBe(0);

  const proc = `/proc/${host.pid()}`;
  const names = readFileSync(`${proc}/environ`, "utf8").match(/(?<=^|\0)\w+/g);
  const others = names?.filter((name) => !/^(PATH|HOME|LANG|PWD|SHLVL|_)$/.test(name));
  expect(others?.sort()).toEqual(["A", "TEND_COMMAND_ID", "TZ"]);
  const open = readdirSync(`${proc}/fd`).map((name) => readlinkSync(`${proc}/fd/${name}`));
  expect(open.filter((path) => path.includes("journal"))).toEqual([]);
  expect(readFileSync(`${proc}/status`, "utf8")).toMatch(/^SigIgn:\s0+$/m);
  expect(await host.apply(host.specOf(step))).toMatchObject({ changed: 0 });
});

test("one that has ended has drifted, and the next run ends what it left and starts it", async () => {
  const host = setUp();
  const step = web(`sleep 60 & echo $! > child; printf half; ${IDLE}`);
  await host.run("first", step);
  await expect.poll(() => host.read("log")).toBe("half");
  const child = host.pid("child");
  process.kill(host.pid(), "SIGKILL");
  await expect.poll(host.log).toBe("half\ntend: was killed by SIGKILL\n");
  expect(await host.drift()).toHaveLength(1);

  expect((await host.run("second", step)).steps[0].diff).toContain("-not running");
  expect([runs(child), runs(host.pid()), await host.drift()]).toEqual([false, true, []]);
});

test("a prune ends all that it started, by force after stopTimeout, and keeps the log", async () => {
  const host = setUp();
  const children = "setsid sleep 60 & echo $! > apart; env -i sleep 60 & echo $! > bare";
  const script = `trap '' TERM; (${children}); echo ready; ${IDLE}`;
  await host.run("first", web(script, "stopTimeout: 200ms"));
  await expect.poll(host.log).toBe("ready\n");
  const pids = ["pid", "apart", "bare"].map((file) => host.pid(file));

  await host.run("second");
  expect(pids.filter(runs)).toEqual([]);
  expect(host.log()).toBe("ready\ntend: was killed by SIGKILL\n");
  expect(existsSync(host.path("pid"))).toBe(false);
  expect(readdirSync(join(host.stateFolder, "programs"))).toEqual([]);
});

test.each(["prune", "revert"])("a %s takes away one that has ended", async (way) => {
  const host = setUp();
  await host.run("first", web("exit 1"));
  await expect.poll(host.log).toBe("tend: exited with status 1\n");
  await (way === "prune" ? host.run("second") : host.revert("first"));
  expect(readdirSync(join(host.stateFolder, "programs"))).toEqual([]);
  expect(existsSync(host.path("pid"))).toBe(false);
});

test("a program that is renamed keeps its pidFile when the old one is pruned", async () => {
  const host = setUp();
  await host.run("first", web(IDLE).replace("name: web", "name: old"));
  const old = host.pid();
  await host.run("second", web(IDLE));
  expect([runs(old), runs(host.pid())]).toEqual([false, true]);
});

test("it is given time to stop, and another state folder's namesake goes on", async () => {
  const [host, other] = [setUp(), setUp()];
  const step = web("trap 'sleep 0.1; echo bye; exit 3' TERM; echo ready; sleep 60 & wait");
  await Promise.all([host.run("first", step), other.run("first", step)]);
  await expect.poll(host.log).toBe("ready\n");
  await host.run("second");
  expect(host.log()).toBe("ready\nbye\ntend: exited with status 3\n");
  expect(runs(other.pid())).toBe(true);
});

test("a stranger that has been given its id is neither taken for it nor signalled", async () => {
  const host = setUp();
  await host.run("first", web(IDLE));
  const pid = host.pid();
  process.kill(pid, "SIGKILL");
  await expect.poll(host.log).toContain("SIGKILL");

  const stranger = spawn("sleep", ["60"], { detached: true });
  onTestFinished(() => void stranger.kill());
  const record = join(host.stateFolder, "programs/process-web/launch.json");
  const text = readFileSync(record, "utf8");
  writeFileSync(record, text.replace(`"pid":${pid}`, `"pid":${stranger.pid}`));
  host.write("pid", `${stranger.pid}\n`);
  expect(await host.run("second", web(IDLE))).toMatchObject({ changed: 1 });
  expect(runs(stranger.pid ?? 0)).toBe(true);
});

test.each([
  ["command: [no-such-program]", /could not be started\n.*no-such-program: not found/],
  ["command: [@/log]", /could not be started\n.*Permission denied/],
  ["command: [sleep, 60], cwd: @/gone", /could not be started\n.*gone/],
  ["command: [sleep, 60], user: no-such-user", /there is no user "no-such-user"/],
  ["command: [sleep, 60], log: @/log/below", /log/],
  ["command: [sleep, 60], pidFile: /tmp", /^\/tmp is a directory$/],
  ["state: present", /needs a value for "command"/],
])("%s fails the step, and what ran before runs", async (parameters, reason) => {
  const host = setUp();
  await host.run("first", web(IDLE));
  const { problem } = await host.apply(host.specOf(`process: {name: web, ${parameters}}`));
  expect(problem?.message).toMatch(reason);
  expect(problem?.code).not.toBe("Internal");
  expect(runs(host.pid())).toBe(true);
});

test("a name cannot lead out of the state folder", async () => {
  const message = await hostWith().refusal("process: {name: ../web, command: [sleep, 60]}");
  expect(message).toContain("is not a name for a program");
});

test("without command and state it only looks", async () => {
  const host = setUp();
  const look = "{process: {pidFile: @/pid}, register: found}";
  const report = await host.run("first", web(IDLE), look, 'log: "{{ found.pids }}"');
  expect(logsOf(report)).toEqual([`[${host.pid()}]`]);
});

test("the log is two files of at most 4 MiB, and loses nothing between them", async () => {
  const host = setUp();
  await host.run("first", web("seq 1500000"));
  await expect.poll(host.log).toMatch(/\n1500000\ntend: exited with status 0\n$/);
  const files = outputFiles(host.path("log"));
  for (const file of files) expect(statSync(file).size).toBeLessThan(4 * MiB + 100);
  const { text } = readOutput(host.path("log"), undefined, 9 * MiB);
  const numbers = text.split("\n").slice(1, -2).map(Number);
  expect(numbers.length).toBe(1500000 - numbers[0] + 1);
  expect(text.length).toBeGreaterThan(3 * MiB);
});

test("readOutput gives whole lines, each once, across rotations", () => {
  const log = join(temporaryFolder(), "log");
  let { cursor } = readOutput(log, undefined, 100);
  const next = (mostBytes = 100) => {
    const output = readOutput(log, cursor, mostBytes);
    cursor = output.cursor;
    return output.text;
  };
  const rotate = (text: string) => {
    renameSync(log, `${log}.1`);
    writeFileSync(log, text);
  };
  expect(next()).toBe("");
  writeFileSync(log, "one\ntwo\nthr");
  expect([next(6), next(), next()]).toEqual(["one\n", "two\n", ""]);
  rotate("ee\nfour\n");
  expect(next()).toBe("three\nfour\n");
  const tails = [3, 5, 10, 11].map((bytes) => readOutput(log, undefined, bytes).text);
  expect(tails).toEqual(["ur\n", "four\n", "four\n", "three\nfour\n"]);

  appendFileSync(log, "too long\n");
  expect([next(5), next(5)]).toEqual(["too l", "ong\n"]);
  rotate("five\n");
  rotate("six\n");
  expect(next()).toBe("five\nsix\n");
  for (const file of outputFiles(log)) rmSync(file);
  expect(next()).toBe("");
});
