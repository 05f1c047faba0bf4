import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { ok, ROOT } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { CODE, Workshop } from "../support/functions.ts";
import { documents, manifest } from "../support/manifests.ts";
import { ask, Load } from "../support/services.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "2");
const shop = new Workshop(cluster);
const saying = (word: string) => `export default () => new Response("${word}");\n`;
const output = async (name: string) => {
  const { outputs } = await cluster.api.services.readOutput({ name });
  return outputs.map(({ text }) => text).join("");
};

beforeAll(() => shop.openDomain());

test("the example answers by route, in both languages, and is called for Events", async () => {
  const example = join(ROOT, "examples", "functions");
  await ok(cluster.tend(["apply", "-f", example]));
  expect(await shop.call("/greet/a%20b")).toEqual({ status: 200, text: "Hello, a b!\n" });
  expect(await shop.call("/greet/x", { method: "POST" })).toMatchObject({ status: 405 });
  expect(await shop.call("/greet/x/y")).toMatchObject({ status: 404 });
  expect(await shop.call("/note")).toMatchObject({ status: 404 });
  const words = ["function", "invoke", "words", "--path", "/words?top=1", "-d", "@-"];
  const { stdout } = await ok(cluster.tend(words, { input: "to be or not to" }));
  expect(JSON.parse(stdout)).toEqual({ to: 2 });

  await cluster.json(["emit", "order/placed", "--data", '{"id": 7}']);
  await expect.poll(() => output("note")).toMatch(/"type":"order\/placed".*"id":7/);
  await ok(cluster.tend(["delete", "-f", example]));
  expect([await cluster.names("services"), await cluster.names("components")]).toEqual([[], []]);
  await expect.poll(() => shop.processes()).toEqual([]);
});

test("from the CLI it is created, survives a failed build, is split, rolled back and deleted", async () => {
  const cwd = temporaryFolder({ "greet.mjs": saying("one") });
  const fn = (...words: string[]) => cluster.tend(["function", ...words], { cwd });
  const update = (code: string, ...flags: string[]) => {
    writeFileSync(join(cwd, "greet.mjs"), code);
    return fn("update", "greet", "--source", "greet.mjs", ...flags);
  };
  const text = async () => (await ask(shop.door("n2"), "/greet", { host: "localhost" })).text;

  await ok(fn("create", "greet", "--runtime", "node", "--source", "greet.mjs", "--path", "/greet"));
  expect((await fn("list")).stdout).toMatch(/greet +node .*\/greet +1 +Serving +idle/);
  expect(await text()).toBe("one");

  const broken = await update("export default () => {\n  return (;\n};\n");
  expect(broken.status).toBe(1);
  expect(broken.stderr).toMatch(/build failed: .*greet\.mjs:2:\d+.*old version goes on serving/);
  expect((await fn("logs", "greet", "--build")).stdout).toContain("greet.mjs:2:");
  const unloadable = await update(`throw new Error("no database");\n${saying("never")}`);
  expect(unloadable).toMatchObject({ status: 1, stderr: expect.stringContaining("no database") });
  expect(await text()).toBe("one");

  await ok(update(saying("two"), "--percent", "50"));
  expect([await text(), await text()].sort()).toEqual(["one", "two"]);
  await cluster.json(["rollback", "greet"]);
  expect([await text(), await text()]).toEqual(["one", "one"]);
  expect((await ok(update(saying("two"), "--percent", "50"))).stderr).toContain("deploy greet@3");

  await ok(fn("update", "greet", "--path", "/hi/:name", "--method", "PUT"));
  await ok(fn("update", "greet", "--method", "GET"));
  expect((await shop.call("/hi/you")).text).toBe("one");
  await ok(fn("delete", "greet"));
  await expect.poll(async () => (await shop.call("/hi/you")).status).toBe(404);
});

test("an update under load drops nothing, and one source is built once", async () => {
  await shop.deploy("busy");
  const load = new Load([shop.door("n1"), shop.door("n2")], "/busy?take=20");
  await shop.deploy("busy", {}, `${CODE}// changed\n`);
  await shop.deploy("busy", { env: { COLOUR: "red" } });
  await expect.poll(() => load.versions[3]).toBeGreaterThan(20);
  expect((await load.stop()).failures).toEqual([]);
  expect((await shop.call("/busy?env=COLOUR")).result).toBe("red");
  expect((await shop.events("busy")).filter((it) => it === "build/succeeded")).toHaveLength(2);
});

test("code that has been altered on a node is refused, and fetched again", async () => {
  await shop.deploy("sealed", {}, saying("genuine"));
  const [node = ""] = (await shop.state("sealed")).restingOn ?? [];
  const [component = ""] = await cluster.names("components");
  const { metadata } = await cluster.api.get({ kind: "Component", name: component });
  const path = cluster
    .home(node)
    .path("services", "components", metadata.uuid!, "app", "artifact.tar");
  writeFileSync(path, readFileSync(path, "latin1").replace("genuine", "altered"), "latin1");

  const answers = new Set<string>();
  await expect
    .poll(async () => answers.add((await shop.call("/sealed")).text))
    .toContain("genuine");
  expect(answers).not.toContain("altered");
  expect(cluster.logText(node)).toContain("not what the cluster has signed");
});

test("a third Runtime needs only a manifest, and large files go to the volume", async () => {
  const volume = temporaryFolder();
  await cluster.apply(
    manifest("Config", "default", { store: { volume: { path: volume, over: "8Ki" } } }),
  );
  onTestFinished(() => cluster.apply(manifest("Config", "default")));
  const perl = (name: string) => readFileSync(join(ROOT, "test", "functions", "perl", name));
  const cwd = temporaryFolder({
    "build.pl": perl("build.pl"),
    "run.pl": perl("run.pl"),
    "data/package.json": "{}",
    "hi.pl": 'sub { "$ENV{WORD} $_[0]" }',
  });
  const programs = { build: ["perl", "build.pl"], run: ["perl", "run.pl"] };
  const input = documents(
    manifest("Runtime", "perl", { ...programs, files: ["build.pl", "run.pl", "data"], pool: 1 }),
    manifest("Function", "ho", { runtime: "perl", source: "hi.pl", path: "/ho" }),
    manifest("Function", "hi", {
      runtime: "perl",
      source: "hi.pl",
      path: "/hi",
      env: { WORD: "at" },
    }),
  );
  writeFileSync(join(cwd, "all.yaml"), input);
  await ok(cluster.tend(["apply", "-f", cwd]));
  expect((await shop.call("/hi/there")).text).toBe("at /hi/there");
  expect(readdirSync(volume)).toHaveLength(1);
  expect((await cluster.tend(["delete", "runtime", "perl"])).stderr).toContain("names it");

  rmSync(volume, { recursive: true });
  await expect(shop.deploy("unstored", {}, saying("lost"))).rejects.toThrow("the store's volume");

  const absent = manifest("Runtime", "perl", { build: ["no-such-perl"], run: ["no-such-perl"] });
  await cluster.apply(absent);
  const message = async () => (await shop.state("hi")).conditions[0]?.message;
  await expect.poll(message).toContain("no-such-perl");
  expect((await shop.call("/ho")).text).toBe(" /ho");
  await ok(cluster.tend(["delete", "-f", "-"], { input, cwd }));
});

test("a CronJob calls it once for each due time, and says when that fails", async () => {
  const code = `export default async (request) => {
    console.log((await request.json()).dueAt);
    return new Response("", { status: 418 });
  };`;
  await shop.deploy("tick", { domain: undefined }, code);
  await cluster.apply(manifest("CronJob", "tick", { schedule: "* * * * * *", function: "tick" }));
  const times = async () => (await output("tick")).split("\n").filter(Boolean);
  await expect.poll(async () => (await times()).length).toBeGreaterThan(1);
  expect((await cluster.json(["get", "cronjob", "tick"])).status.lastResult).toBe("failed");
  await cluster.api.delete([{ kind: "CronJob", name: "tick" }]);
  const all = await times();
  expect(all).toEqual([...new Set(all)]);
  expect((await cluster.tend(["events"])).stdout).toContain("its Function answered 418");
});

test("what cannot work is refused before it is stored", async () => {
  await shop.deploy("taken", { routes: [{ path: "/users/{id}", methods: "GET" }] });
  const refusal = (work: Promise<unknown>) => work.then(String, (error: Error) => error.message);
  const applying = async (input: string) =>
    (await cluster.tend(["apply", "-f", "-"], { input })).stderr;

  expect(await refusal(shop.store(["a"], { runtime: "nod" }))).toContain('no Runtime "nod"');
  const rival = shop.store(["a"], { routes: [{ path: "/users/:name" }] });
  expect(await refusal(rival)).toContain('is that of the Function "taken"');
  expect(await applying(manifest("Service", "taken"))).toContain("is tend's to write");
  const cron = manifest("CronJob", "a", { schedule: "@daily", function: "taker" });
  expect(await applying(cron)).toMatch(/<stdin>:1:[^]*Did you mean "taken"/);
  const deleting = (kind: string, name: string) => refusal(cluster.api.delete([{ kind, name }]));
  expect(await deleting("Service", "taken")).toContain("it is a Function's");
  expect(await deleting("Runtime", "python")).toContain("it always exists");
  expect(await deleting("Domain", "shop")).toContain('Function "taken"');
});
