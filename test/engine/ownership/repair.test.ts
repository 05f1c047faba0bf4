import { chmodSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { linkSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Backoff, BACKOFF } from "../../../engine/drift/backoff.ts";
import { Keeper, type Orders } from "../../../engine/drift/keeper.ts";
import type { News } from "../../../engine/drift/news.ts";
import { MODULES } from "../../../modules/index.ts";
import { readIfAny } from "../../support/cluster.ts";
import { statuses, treeOf, workbench } from "../support/workbench.ts";
import { book, file, line, logging } from "./support.ts";

/** A host whose keeper reads everything so seldom that only its watches can wake it. */
function keptHost(start = {}) {
  const bench = workbench(start);
  const news: News[] = [];
  const troubles: unknown[] = [];
  const keeper = new Keeper(
    { modules: MODULES, stateFolder: bench.stateFolder },
    {
      signal: new AbortController().signal,
      onNews: (it) => news.push(it),
      onPause: () => undefined,
      onTrouble: (error) => troubles.push(error),
    },
  );
  onTestFinished(async () => {
    await keeper.close();
    expect(troubles).toEqual([]);
  });
  const order = (orders: Partial<Orders> = {}) =>
    keeper.obey({ busy: [], assigned: undefined, everyMs: 3_600_000, ...orders });
  const types = () => news.map(({ type }) => type);
  const heard = (count: number) =>
    expect.poll(() => news.length, { interval: 5 }).toBeGreaterThanOrEqual(count);
  /** Once another TaskBook's file has been repaired, the keeper has seen all that came before. */
  const settle = async (orders: Partial<Orders> = {}) => {
    await bench.apply(book([file("canary", "right")]), { name: "canary" });
    await order(orders);
    bench.write("canary", "wrong");
    const isCanary = ({ taskBook }: News) => taskBook === "default/canary";
    await expect.poll(() => news.some(isCanary)).toBe(true);
    news.splice(news.findIndex(isCanary), 1);
  };
  return { ...bench, news, order, types, heard, settle };
}

test("a file that is replaced by rename three times is repaired three times", async () => {
  const { apply, order, heard, path, read, types, write } = keptHost();
  await apply(book([file("f", "right", "notify: h")], `handlers: [${logging("h")}]`));
  await order();
  for (const count of [1, 2, 3]) {
    write("f.tmp", `wrong ${count}`);
    renameSync(path("f.tmp"), path("f"));
    await heard(count);
    expect(read("f")).toBe("right");
  }
  expect([types(), read("log")]).toEqual([Array(3).fill("drift/repaired"), "h\n".repeat(4)]);
});

test("whatever is done to a tree is repaired, and no command is run again", async () => {
  const { apply, order, path, root } = keptHost();
  const steps = [
    '{directory: {path: "@/a/b"}}',
    '{file: {path: "@/a/b/f", content: "x\\n", mode: "0640"}}',
    line("a/b/f", "y"),
    '{link: {path: "@/a/l", target: b}}',
    '{file: {path: "@/none", state: absent}}',
    '{shell: "echo >> @/ran"}',
  ];
  await apply(book(steps));
  await order();
  const right = treeOf(root);
  const meddlings = [
    () => chmodSync(path("a/b/f"), 0o777),
    () => writeFileSync(path("a/b/f"), "x\n"),
    () => rmSync(path("a/l")),
    () => writeFileSync(path("none"), ""),
    () => renameSync(path("a"), path("../moved")),
    () => writeFileSync(path("a/b/f"), "in the new directory"),
  ];
  for (const meddle of meddlings) {
    meddle();
    await expect.poll(() => treeOf(root)).toEqual(right);
  }
});

test("a private file that is deleted comes back private", async () => {
  const { apply, order, heard, path, root } = keptHost({ f: "" });
  chmodSync(path("f"), 0o600);
  await apply(book([file("f", "secret")]));
  await order();
  rmSync(path("f"));
  await heard(1);
  expect(treeOf(root)).toEqual({ f: "600 secret" });
});

test("what no watch sees is found by reading everything", async () => {
  const { apply, order, heard, folder, path, read, settle } = keptHost();
  await apply(book([file("f", "right")]));
  linkSync(path("f"), `${folder}/alias`);
  await settle();
  writeFileSync(`${folder}/alias`, "wrong");
  await order({ everyMs: 50 });
  await heard(1);
  expect(read("f")).toBe("right");
});

test("report says so once and leaves it, and ignore does not look", async () => {
  const { apply, drift, read, settle, types, write } = keptHost();
  await apply(book([file("f", "right")], "drift: report"));
  await apply(book([file("g", "right")], "drift: ignore"), { name: "other" });
  for (const text of ["wrong", "worse"]) {
    write("f", text);
    write("g", text);
    await settle();
  }
  expect([types(), read("f"), read("g")]).toEqual([["drift/detected"], "worse", "worse"]);
  expect(await drift()).toMatchObject([
    { status: "drifted", diff: expect.stringContaining("-worse") },
  ]);
});

test("repair waits while its TaskBook runs, and after one that was cut off", async () => {
  const { apply, applyInChild, drift, heard, order, read, settle, write } = keptHost();
  await apply(book([file("f", "right")]));
  await order({ busy: ["default/site"] });
  write("f", "wrong");
  await settle({ busy: ["default/site"] });
  expect(read("f")).toBe("wrong");
  await order();
  await heard(1);

  await order({ busy: ["default/site"] });
  applyInChild(book([file("f", "newer"), '{shell: "kill -KILL $PPID"}']));
  await settle();
  expect([read("f"), (await drift())[0]?.status]).toEqual(["newer", "blocked"]);
});

test("repair waits for a run that is to be resumed, though only its commands have changed anything", async () => {
  const { apply, heard, order, read, settle, write } = keptHost();
  await apply(book([file("f", "right")]));
  const spec = book([file("f", "right"), '{shell: "printf aside > {{ root }}/f"}', "{log: end}"]);
  const stopper = new AbortController();
  const resumable = { run: "site-2", job: { isResumable: true } };
  const stopped = { ...resumable, stopping: stopper.signal, onProcess: () => stopper.abort() };
  await expect(apply(spec, stopped)).rejects.toThrow("suspended");
  await settle();
  expect(read("f")).toBe("aside");

  await apply(spec, resumable);
  await order();
  write("f", "wrong");
  await heard(1);
  expect(read("f")).toBe("right");
});

test("handlers are replayed as rendered: with loops, topics, conditions and their own notices", async () => {
  const { apply, order, heard, path, read, write } = keptHost();
  const handlers = [
    logging(
      "first",
      "{{ item }}-{{ probe.stdout }}",
      "listen: topic, loop: [a, b], notify: second",
    ),
    logging("never", "never", "listen: topic, when: false"),
    '{name: second, shell: "echo second >> @/log; exit 3", failedWhen: "result.rc != allowed"}',
    '{name: third, listen: topic, file: {path: "@/stamp", template: t.j2}}',
  ];
  const steps = ["{command: echo p, register: probe}", file("f", "right", "notify: topic")];
  const files = { "templates/t.j2": "{{ allowed }}" };
  await apply(book(steps, `vars: {allowed: 3}\nhandlers: [${handlers.join()}]`), { files });
  for (const name of ["log", "stamp"]) rmSync(path(name));
  await order();
  write("f", "wrong");
  await heard(1);
  expect([read("log"), read("stamp")]).toEqual(["a-p\nb-p\nsecond\n", "3"]);
});

test("a handler that depends on a result is left to the next run", async () => {
  const { apply, drift, order, heard, read, write } = keptHost();
  const handler = logging("h", "h", "when: not other.changed");
  const steps = [file("g", "", "register: other"), file("f", "right", "notify: h")];
  const spec = book(steps, `handlers: [${handler}]`);
  await apply(spec);
  await order();
  write("f", "wrong");
  await heard(1);
  expect(await drift()).toMatchObject([{ status: "owed", step: "h" }]);
  expect(statuses(await apply(spec))).toBe("unchanged unchanged changed");
  expect([read("log"), await drift()]).toEqual(["h\n", []]);
});

test("a group's validation must pass before its handlers run", async () => {
  const { apply, order, heard, path, read, types, write } = keptHost();
  const group = `{steps: [${file("f", "right", "notify: h")}], validate: "test ! -e @/broken"}`;
  await apply(book([group], `handlers: [${logging("h")}]`));
  await order();
  write("broken", "");
  write("f", "wrong");
  await heard(2);
  expect([types(), read("log")]).toEqual([["drift/repaired", "drift/failed"], "h\n"]);

  rmSync(path("broken"));
  write("f", "wrong");
  await expect.poll(() => read("log")).toBe("h\nh\n");
});

test("what a rescue or a failed validation put back is not repaired away", async () => {
  const { apply, drift } = keptHost({ f: "old" });
  await apply(book([file("g", "good")]));
  const rescued = `{steps: [${file("f", "bad")}, {fail: x}], rescue: [{shell: "echo old > @/f"}]}`;
  await apply(book([rescued, `{steps: [${file("g", "bad")}], validate: "false"}`]));
  expect(await drift()).toMatchObject([{ status: "owed", step: "validate" }]);
});

test("nothing is read or written through a link that takes a directory's place", async () => {
  const { apply, drift, order, heard, folder, path, types } = keptHost();
  mkdirSync(path("d"));
  await apply(book([file("d/f", "right")]));
  mkdirSync(`${folder}/private`);
  writeFileSync(`${folder}/private/f`, "precious");
  rmSync(path("d"), { recursive: true });
  symlinkSync(`${folder}/private`, path("d"));
  await order();
  await heard(1);
  expect([types(), readIfAny(`${folder}/private/f`)]).toEqual([["drift/failed"], "precious"]);
  expect(JSON.stringify(await drift())).not.toContain("precious");
});

test("two TaskBooks that both hold a file are in conflict, and it does not flap", async () => {
  const { apply, drift, heard, read, settle, types } = keptHost();
  await apply(book([file("f", "a")]), { name: "first" });
  await apply(book([file("f", "b")]), { job: { isRival: () => false } });
  await settle();
  await heard(1);
  expect([types(), read("f")]).toEqual([["drift/conflict"], "b"]);
  expect(await drift()).toMatchObject([{ taskBook: "first", status: "conflict" }]);
});

test("a TaskBook that is no longer the node's is not repaired, and is named", async () => {
  const { apply, order, path, settle } = keptHost();
  await apply(book([file("f", "a")]));
  expect(await order({ assigned: [] })).toEqual(["default/site"]);
  rmSync(path("f"));
  await settle({ assigned: ["default/canary"] });
  expect(existsSync(path("f"))).toBe(false);
});

test("repair backs off from a fight, says so, and still has the last word", async () => {
  const { apply, order, heard, news, read, write } = keptHost();
  await apply(book([file("f", "right")]));
  await order();
  for (let count = 1; !news.some(({ type }) => type === "drift/contested"); count++) {
    write("f", "wrong");
    await heard(count);
    expect(count).toBeLessThan(BACKOFF.repairs + 10);
  }
  await expect.poll(() => read("f")).toBe("right");
});

test("pauses double up to a limit, and calm ends them", () => {
  const backoff = new Backoff();
  let now = 0;
  const waits = Array.from({ length: 21 }, () => {
    const waitMs = backoff.waitFor("f", now);
    now += waitMs;
    expect(backoff.waitFor("f", now)).toBe(0);
    backoff.noteRepair("f", now);
    return waitMs / 1000;
  });
  expect(waits).toEqual([...Array(10).fill(0), 1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
  expect(backoff.waitFor("f", now + BACKOFF.calmMs + 1)).toBe(0);
});

test("what a run removed only to make it again, or found and purged, is not kept away", async () => {
  const { apply, drift, write } = keptHost({ "build/old": "", "site/stranger": "" });
  const steps = [
    '{directory: {path: "@/build", state: absent, recursive: true}}',
    '{command: "mkdir @/build"}',
    '{directory: {path: "@/site", purge: true, keep: []}}',
    '{directory: {path: "@/scratch"}}',
    file("scratch/f", ""),
    '{directory: {path: "@/scratch", state: absent, recursive: true}}',
  ];
  await apply(book(steps));
  write("site/stranger", "");
  expect(await drift()).toEqual([]);
});

test("another TaskBook's run holds a file's repair up only while it really runs", async () => {
  const { apply, applyInChild, heard, order, read, settle } = keptHost();
  await apply(book([file("f", "right")]), { name: "owner" });
  await order({ busy: ["default/site"] });
  applyInChild(book([file("f", "for a while"), '{shell: "kill -KILL $PPID"}'], "mode: manual"));
  await settle({ busy: ["default/site"] });
  expect(read("f")).toBe("for a while");
  await order();
  await heard(1);
  expect(read("f")).toBe("right");
});
