import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "lmdb";
import { expect, test } from "vitest";
import { digestOf } from "../../apis/digest.ts";
import { RETENTION } from "../../engine/journal/journal.ts";
import { statuses, treeOf, workbench } from "./support/workbench.ts";

const WRITE = 'steps: [{file: {path: "{{ root }}/f", content: "{{ run.name }}"}}]';

function withRestart(step: string) {
  return `
steps:
  - {name: config, file: {path: "{{ root }}/conf", content: a}, notify: restart}
  - {name: next, shell: {run: '${step}', cwd: "{{ root }}"}, changedWhen: false}
handlers: [{name: restart, shell: "echo >> {{ root }}/restarts"}]`;
}

test("a handler survives a failure, shows in a plan, and runs once", async () => {
  const { apply, plan, read, folder } = workbench();
  expect(statuses(await apply(withRestart("false")))).toBe("changed failed");

  const untouched = treeOf(folder);
  expect(statuses(await plan(withRestart("true")))).toBe("unchanged unchanged changed");
  expect(treeOf(folder)).toEqual(untouched);

  expect(statuses(await apply(withRestart("true")))).toBe("unchanged unchanged changed");
  expect(statuses(await apply(withRestart("true")))).toBe("unchanged unchanged");
  expect(read("restarts")).toBe("\n");
});

test("after a kill, the step in flight is unknown and the handler is still owed", async () => {
  const { applyInChild, apply, engine, read } = workbench();
  expect(applyInChild(withRestart("kill -KILL $PPID")).signal).toBe("SIGKILL");

  expect(engine.interrupted("site-1")?.report).toMatchObject({
    status: "failed",
    changed: 1,
    unknown: 1,
    steps: [
      { name: "config", status: "changed" },
      { name: "next", status: "unknown" },
    ],
  });
  expect(engine.interrupted("another")).toBeUndefined();
  await apply(withRestart("true"));
  expect(read("restarts")).toBe("\n");
});

test("a run that changes nothing is not journalled, and writes its record only once", async () => {
  const { apply, engine, stateFolder } = workbench({ f: "site-1" });
  expect(statuses(await apply(WRITE))).toBe("unchanged");
  expect(engine.interrupted("site-1")).toBeUndefined();
  expect(readdirSync(join(stateFolder, "journal"))).toEqual(["ownership"]);

  const folder = join(stateFolder, "journal", "ownership");
  const inodes = () => readdirSync(folder).map((name) => statSync(join(folder, name)).ino);
  const before = inodes();
  await apply(WRITE);
  expect(inodes()).toEqual(before);
});

test("nothing is changed that could not be journalled", async () => {
  const { apply, read, stateFolder } = workbench({ f: "old" });
  writeFileSync(stateFolder, "");
  expect((await apply(WRITE)).problem?.message).toContain("cannot write the journal");
  expect(read("f")).toBe("old");
});

test("the journal is private, keeps old contents, and forgets old runs", async () => {
  const { apply, engine, read, revert, stateFolder } = workbench();
  for (let run = 1; run <= RETENTION.runs; run++) await apply(WRITE, { run: `r${run}` });
  const last = await apply(WRITE, { run: "last" });

  expect(engine.interrupted("last")?.report).toEqual(last);
  expect(engine.interrupted("r2")).toBeDefined();
  expect(engine.interrupted("r1")).toBeUndefined();
  expect(statSync(join(stateFolder, "journal")).mode & 0o777).toBe(0o700);
  await revert("last");
  expect(read("f")).toBe(`r${RETENTION.runs}`);
});

test("a frequent job pushes out neither another TaskBook's run nor one that is going", async () => {
  const { apply, engine, path, read, revert, write } = workbench({ f: "old" });
  await apply(WRITE, { run: "deploy" });
  const waiting =
    'steps: [{shell: "touch {{ root }}/in; until test -e {{ root }}/go; do sleep 0.02; done"}]';
  const slow = apply(waiting, { name: "job", run: "slow" });
  await expect.poll(() => existsSync(path("in"))).toBe(true);
  const tick = WRITE.replace("/f", "/tick");
  for (let run = 0; run < RETENTION.runs + 1; run++)
    await apply(tick, { name: "job", run: `t${run}` });

  expect(engine.interrupted("t0")).toBeUndefined();
  expect(engine.interrupted("slow")?.report.unknown).toBe(1);
  write("go", "");
  await slow;
  await revert("deploy");
  expect(read("f")).toBe("old");
});

test("a journal of a newer format is refused untouched", async () => {
  const { apply, path, stateFolder } = workbench();
  const database = open({ path: join(stateFolder, "journal") });
  await database.put("format", 2);
  await database.close();
  const data = () => digestOf(readFileSync(join(stateFolder, "journal", "data.mdb")));
  const before = data();

  expect((await apply(WRITE)).problem?.remedy).toContain("Upgrade tend");
  expect([data(), existsSync(path("f"))]).toEqual([before, false]);
});

test("a journal that is much written gives its pages back, and still knows every run", async () => {
  const { apply, revert, read, stateFolder } = workbench();
  const isMapped = () => readFileSync("/proc/self/maps", "utf8").includes(stateFolder);
  const rewrite = `steps:
  - file: {path: "{{ root }}/{{ item }}", content: "{{ run.name }} {{ 'x' * 15000 }}"}
    loop: "{{ range(10) | list }}"`;

  await apply(rewrite, { run: "site-0" });
  expect(isMapped()).toBe(true);
  let count = 0;
  while (isMapped() && count < 20) await apply(rewrite, { run: `site-${++count}` });
  expect(isMapped()).toBe(false);

  expect((await revert(`site-${count}`)).status).toBe("succeeded");
  expect(read("0").split(" ")[0]).toBe(`site-${count - 1}`);
});
