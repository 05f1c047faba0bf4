import { appendFileSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Connection } from "../../client/connection.ts";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { documents, manifest, object } from "../support/manifests.ts";
import { site as siteIn } from "./beacon-support.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "2");
const site = (name: string) => siteIn(cluster, name);
const EVERY = { every: "100ms" };

test.concurrent("a check tells of each change of state once, and shows it", async ({ expect }) => {
  const { put, path, events, types, status, counter } = await site("changes");
  writeFileSync(path("up"), "");
  const rounds = counter();
  const check = { shell: `${rounds.note}; cat {{ flag }} || { echo it is gone; exit 3; }` };
  await put("Variable", "flag", { values: { flag: path("up") } });
  await put("Beacon", "web", { ...EVERY, check, event: "web/down" }, { team: "shop" });
  await expect.poll(() => status("web")).toMatchObject({ nodes: { targeted: 1, passing: 1 } });

  rmSync(path("up"));
  await expect.poll(types).toEqual(["web/down"]);
  expect((await events())[0]).toMatchObject({
    labels: { team: "shop" },
    node: "n2",
    summary: expect.stringMatching(/^web fails: the command exited with status 3/),
    data: { beacon: "web", failures: 1, result: { rc: 3, stdout: "it is gone" } },
  });
  await expect
    .poll(() => status("web"))
    .toMatchObject({
      conditions: [{ status: "True", reason: "Failing" }],
      failing: [{ node: "n2", reason: expect.stringContaining("status 3") }],
    });
  const shown = async (verb: string) =>
    (await ok(cluster.tend([verb, "beacon", "web", "-n", "changes"]))).stdout;
  expect(await shown("get")).toMatch(/web\/down +Failing +0\/1 +n2: the command exited/);
  expect(await shown("describe")).toMatch(/Events:.*web\/down +web fails/s);

  await put("Beacon", "web", { every: "150ms", check, event: "web/down" });
  await expect
    .poll(() => status("web"))
    .toMatchObject({
      observedGeneration: 2,
      conditions: [{ reason: "Failing" }],
    });
  await rounds.more(2);
  writeFileSync(path("up"), "");
  await expect.poll(types).toEqual(["web/down", "web/down/recovered"]);
});

test.concurrent("failures are counted in a row, and repeat raises each", async ({ expect }) => {
  const { put, path, events } = await site("counting");
  const script = `echo >> ${path("n")}; wc -l < ${path("n")}`;
  const when = "result.stdout | int in [1, 2, 4, 5, 6, 7]";
  await put("Beacon", "b", {
    ...EVERY,
    check: { shell: script },
    when,
    failures: 3,
    repeat: true,
    event: "b",
  });
  const seen = async () =>
    (await events()).map(({ type, data }) => `${type} ${data.result.stdout}`);
  await expect.poll(seen).toEqual(["b 6", "b 7", "b/recovered 8"]);
});

test.concurrent("a broken Beacon says so, and raises no alarm", async ({ expect }) => {
  const { path, types, status } = await site("broken");
  const spec = { check: { stat: "{{ where }}" }, when: "not result.exists", event: "gone" };
  const beacon = manifest("Beacon", "b", { target: { nodes: ["n2"] }, ...spec });
  const apply = (...manifests: string[]) =>
    cluster.tend(["apply", "-n", "broken", "-f", "-"], { input: documents(...manifests) });

  const stderr = expect.stringMatching(/is not ready: on n2: .*"where" is undefined/);
  expect(await apply(beacon)).toMatchObject({ status: 1, stderr });
  expect(await status("b")).toMatchObject({ nodes: { broken: 1 }, broken: [{ node: "n2" }] });
  await ok(apply(beacon, manifest("Variable", "where", { values: { where: path("") } })));
  expect(await status("b")).toMatchObject({ conditions: [{ reason: "Passing" }] });
  expect(await types()).toEqual(["beacon/broken"]);
});

test.concurrent("checks go on beside a long run and a check that hangs", async ({ expect }) => {
  const { put, path, events, counter } = await site("hanging");
  const wait = (name: string) =>
    `touch ${path(name)}; for i in $(seq 1200); do test -e ${path("go")} && break; sleep 0.05; done`;
  await put("Beacon", "hung", { check: { shell: wait("hung") }, timeout: "5m", event: "hung" });
  await put("Beacon", "slow", { check: { command: "sleep 60" }, timeout: "200ms", event: "slow" });
  await put("TaskBook", "long", { target: { nodes: ["n1"] }, steps: [{ shell: wait("run") }] });
  await put("Beacon", "hung1", {
    target: { nodes: ["n1"] },
    check: { shell: wait("hung1") },
    timeout: "5m",
    event: "hung",
  });
  await expect.poll(() => readdirSync(path("")).sort()).toEqual(["hung", "hung1", "run"]);
  const rounds = counter();
  await put("Beacon", "quick", {
    ...EVERY,
    target: { nodes: ["n1"] },
    check: { shell: rounds.note },
    event: "quick",
  });
  await rounds.more(3);
  await expect
    .poll(events)
    .toMatchObject([{ type: "slow", summary: expect.stringContaining("time limit") }]);
  writeFileSync(path("go"), "");
});

test.concurrent("a watch sees content, through renames and missing folders", async ({ expect }) => {
  const { put, path, events, running } = await site("watching");
  const file = path("etc/web.conf");
  await put("Beacon", "conf", { check: { watch: file }, every: "1h", event: "conf" });
  await running("conf");
  const expected: string[] = [];
  const sees = async (change: string) => {
    expected.push(`${file} was ${change}`);
    await expect.poll(async () => (await events()).map((it) => it.summary)).toEqual(expected);
  };
  const replace = (content: string) => {
    writeFileSync(path("new"), content);
    renameSync(path("new"), file);
  };

  mkdirSync(path("etc"));
  replace("0");
  await sees("created");
  for (const content of ["1", "2", "3"]) {
    replace(content);
    await sees("modified");
  }
  rmSync(path("etc"), { recursive: true });
  await sees("removed");
  mkdirSync(path("etc"));
  writeFileSync(path("target"), "linked");
  symlinkSync(path("target"), file);
  await sees("created");
  appendFileSync(path("target"), " and edited");
  await sees("modified");
});

test.concurrent(
  "a watch on a folder passes over touches and identical rewrites",
  async ({ expect }) => {
    const { put, path, events, running } = await site("folder");
    mkdirSync(path("conf.d"));
    writeFileSync(path("conf.d/a"), "a");
    await put("Beacon", "conf", { watch: path("conf.d"), every: "1h", event: "conf" });
    await running("conf");
    const changes = async () =>
      (await events()).flatMap(({ data }) =>
        data.result.changes.map((it) => `${it.change} ${it.path}`),
      );

    utimesSync(path("conf.d/a"), 1, 1);
    writeFileSync(path("same"), "a");
    renameSync(path("same"), path("conf.d/a"));
    mkdirSync(path("conf.d/sub"));
    const first = `created ${path("conf.d/sub")}`;
    await expect.poll(changes).toEqual([first]);
    symlinkSync("nowhere", path("conf.d/sub/b"));
    await expect.poll(changes).toEqual([first, `created ${path("conf.d/sub/b")}`]);
  },
);

test.concurrent("tampering is one Event, and its repair none", async ({ expect }) => {
  const { put, path, changed, running } = await site("repair");
  mkdirSync(path("etc"));
  const file = path("etc/kept");
  await put("TaskBook", "kept", { steps: [{ file: { path: file, content: "right" } }] });
  await expect.poll(() => readIfAny(file)).toBe("right");
  await put("Beacon", "etc", { watch: path("etc"), event: "etc" });
  await running("etc");

  writeFileSync(path("wrong"), "wrong");
  renameSync(path("wrong"), file);
  await expect.poll(() => readIfAny(file)).toBe("right");
  symlinkSync("last", path("etc/marker"));
  await expect.poll(changed).toContain(path("etc/marker"));
  expect((await changed()).sort()).toEqual([file, path("etc/marker")]);
});

test.concurrent(
  "a Trigger rewrites the file that is watched: one repair, then quiet",
  async ({ expect }) => {
    const { put, path, changed, running, runs } = await site("rewriting");
    const file = path("conf");
    writeFileSync(file, "right\n");
    await put("Beacon", "conf", { watch: path(""), event: "conf" });
    const steps = [{ file: { path: file, content: "right\n" } }];
    await put("Trigger", "mend", {
      event: "conf",
      when: `event.data.result.changes[0].path == "${file}"`,
      steps,
    });
    await running("conf");

    for (const count of [1, 2]) {
      appendFileSync(file, "wrong\n");
      await expect.poll(runs).toEqual(Array(count).fill("succeeded"));
      expect(readIfAny(file)).toBe("right\n");
      // Whatever the repair set off is told of no later than this.
      symlinkSync("marker", path(`marker-${count}`));
      await expect.poll(changed).toContain(path(`marker-${count}`));
    }
    expect(await changed()).toEqual([file, path("marker-1"), file, path("marker-2")]);
  },
);

test.concurrent(
  "a Trigger whose command changes the file trips its breaker",
  async ({ expect }) => {
    const { put, path, running, status } = await site("looping");
    await put("Beacon", "conf", { watch: path("conf"), event: "conf" });
    const steps = [{ shell: `echo again >> ${path("conf")}` }];
    await put("Trigger", "loop", { event: "conf", steps, breaker: { limit: 3 } });
    await running("conf");
    writeFileSync(path("conf"), "start\n");
    await expect
      .poll(() => status("loop", "Trigger"))
      .toMatchObject({ fired: 3, conditions: [{ reason: "Tripped" }] });
  },
);

test.concurrent("apply refuses a check that could change the host", async ({ expect }) => {
  const check = { file: { path: "/nonexistent/tend", content: "" } };
  const spec = { target: { all: true }, check, event: "x" };
  await expect(cluster.api.create(object("Beacon", "bad", spec))).rejects.toThrow("must only read");
  const input = manifest("Beacon", "bad", spec);
  expect(await cluster.tend(["apply", "-f", "-"], { input })).toMatchObject({ status: 2 });
});

test("a node raises only what is its own, each once, and not without limit", async () => {
  const { put, path, events, running } = await site("trust");
  const spec = { check: { stat: path("") }, event: "mine" };
  await put("Beacon", "mine", spec);
  await put("Beacon", "theirs", { ...spec, target: { nodes: ["n1"] } });
  await running("mine");
  const { credentials } = cluster.home("n2");
  const connection = new Connection({ endpoints: [cluster.endpoint("n1")], credentials });
  const raise = (news: object) =>
    connection.call(Agents.method.raise, { type: "raised", data: "{}", ...news }, 0).then(
      () => "taken",
      ({ code }) => code,
    );

  const news = { beacon: "trust/mine", data: '{"beacon": "theirs"}', sender: "test", number: 2 };
  expect([await raise(news), await raise(news), await raise({ ...news, number: 1 })]).toEqual(
    Array(3).fill("taken"),
  );
  expect(await events()).toMatchObject([{ type: "mine", node: "n2", data: { beacon: "mine" } }]);
  expect(await raise({ beacon: "trust/theirs" })).toBe("Refused");
  expect(await raise({ beacon: "trust/mine", type: "node/dead" })).toBe("Refused");
  expect(await raise({ taskBook: "trust/web", type: "drift/repaired" })).toBe("Refused");
  expect(await raise({ taskBook: "system/web", type: "prune/failed" })).toBe("Refused");
  expect(await Promise.all(Array.from({ length: 300 }, () => raise(news)))).toContain("Throttled");
  connection.close();
});

test("cut off and restarted, a node loses nothing and repeats nothing", async () => {
  const { put, path, events, types, running, counter, status } = await site("outage");
  const rounds = counter();
  writeFileSync(path("up"), "");
  await put("Beacon", "up", {
    ...EVERY,
    check: { shell: `test -e ${path("up")}; r=$?; ${rounds.note}; exit $r` },
    event: "down",
  });
  await put("Beacon", "file", { watch: path("file"), event: "file" });
  await Promise.all([running("up"), running("file")]);
  const waiting = () =>
    readdirSync(cluster.home("n2").path("outbox")).filter((it) => /^\d+\.json$/.test(it));

  await cluster.dev("kill", "n1");
  rmSync(path("up"));
  await expect.poll(waiting).toHaveLength(1);
  await cluster.dev("kill", "n2");
  writeFileSync(path("file"), "while its daemon was down");
  const restarting = cluster.dev("start", "n2").catch(() => undefined);
  await expect.poll(waiting).toHaveLength(2);
  await rounds.more(2);
  writeFileSync(path("up"), "");
  await expect.poll(waiting).toHaveLength(3);
  const backAt = new Date().toISOString();
  await Promise.all([cluster.dev("start", "n1"), restarting]);

  await expect.poll(types).toEqual(["down", "file", "down/recovered"]);
  for (const { data, createdAt } of await events()) {
    expect([data.at < backAt, createdAt > backAt]).toEqual([true, true]);
  }
  await expect.poll(() => status("up")).toMatchObject({ conditions: [{ reason: "Passing" }] });
});

test("while all is steady, nothing is written", async () => {
  const { put, running, counter, types } = await site("steady");
  const rounds = counter();
  await put("Beacon", "b", {
    ...EVERY,
    check: { shell: `${rounds.note}; date +%N >&2; false` },
    event: "b",
  });
  await running("b");
  await expect.poll(types).toEqual(["b"]);
  const revision = async () => (await cluster.api.list({ kind: "Beacon" })).resourceVersion;
  const isQuiet = async () => {
    const before = await revision();
    await rounds.more(5);
    return before !== undefined && before === (await revision());
  };
  await expect.poll(isQuiet).toBe(true);
});
