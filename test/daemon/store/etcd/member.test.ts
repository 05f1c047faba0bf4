import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import {
  afterAll,
  afterEach,
  beforeAll,
  beforeEach,
  expect,
  onTestFinished,
  test,
  vi,
} from "vitest";
import { MemberLog } from "../../../../daemon/store/etcd/member-log.ts";
import { put, read, recordingLog, write } from "../fixtures.ts";
import { TestCluster, type TestMember } from "./test-cluster.ts";

let cluster: TestCluster;
let member: TestMember;
beforeAll(async () => {
  cluster = await TestCluster.start(1);
  member = cluster.members[0]!;
});
beforeEach(() => cluster.heal());
afterEach(() => vi.unstubAllEnvs());
afterAll(() => cluster.destroy());

function startProcess(program: string, parameters: string[]) {
  const child = spawn(program, parameters, { stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  writeFileSync(`${member.options.dataFolder}.pid`, `${child.pid}\n`);
  return child;
}

function processGroupOf(pid: number) {
  return readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ")[2];
}

test.each(["clientUrl", "peerUrl"] as const)("its %s demands a certificate", async (port) => {
  const statusWith = (tls: object) =>
    new Promise((resolve, reject) => {
      request(`${member.options[port]}/version`, { ...tls, agent: false }, (response) =>
        resolve(response.resume().statusCode),
      )
        .on("error", reject)
        .end();
    });

  expect(await statusWith(cluster.credentials)).toBe(200);
  await expect(statusWith({ ca: cluster.credentials.ca })).rejects.toThrow();
});

test("it is restarted with its data, in this process group, deaf to ETCD_ variables", async () => {
  const store = cluster.open();
  await write(store, put("k", "kept"));
  const { pid } = member;
  // etcd will not start with both a variable and its flag.
  vi.stubEnv("ETCD_NAME", "other");

  process.kill(pid, "SIGKILL");

  await expect.poll(() => member.pid).not.toBe(pid);
  expect(await read(store, "k")).toBe("kept");
  expect(processGroupOf(member.pid)).toBe(processGroupOf(process.pid));
  expect(member.log.messages).toContain("etcd has stopped, and will be started again");
});

test("stopping ends even a frozen member", async () => {
  const { pid } = member;
  await member.freeze();
  await member.stop();
  expect(existsSync(`/proc/${pid}`)).toBe(false);
});

test("an orphan is ended before the member starts", async () => {
  const [program, ...flags] = readFileSync(`/proc/${member.pid}/cmdline`, "utf8").split("\0");
  await member.stop();
  const orphan = startProcess(program!, flags.slice(0, -1));
  const ended = once(orphan, "exit");
  const store = cluster.open();
  await write(store, put("k", "from the orphan"));

  await member.start();

  expect(await ended).toEqual([null, "SIGKILL"]);
  expect(await read(store, "k")).toBe("from the orphan");
});

test("another process that has got the orphan's id is left alone", async () => {
  await member.stop();
  const bystander = startProcess("sleep", ["60"]);
  const ended = once(bystander, "exit");

  await member.start();

  bystander.kill("SIGTERM");
  expect(await ended).toEqual([null, "SIGTERM"]);
});

test("a program that cannot be started is reported", async () => {
  await member.stop();
  await expect(member.start({ binary: "/absent/etcd" })).rejects.toThrow("could not be started");
});

test("etcd's warnings are logged, without repeats", () => {
  const log = recordingLog();
  const memberLog = new MemberLog(log);
  const warning = '{"level":"warn","msg":"slow disk"}';
  for (const line of [warning, '{"level":"info","msg":"fine"}', warning, "panic: oh"]) {
    memberLog.pass(line);
  }
  expect(log.messages).toEqual(["etcd: slow disk", "etcd: panic: oh"]);
});
