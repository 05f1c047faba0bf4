// These install from the registry, and test what is committed rather than the work tree.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launch, ok, ROOT, type Invocation } from "../support/cli.ts";
import { loopbackAddress, readIfAny } from "../support/cluster.ts";
import { condaEnvironment } from "../support/conda.ts";
import { effort } from "../support/effort.ts";
import { etcdBinary } from "../support/etcd.ts";
import { makeFolder, removeFolder, temporaryFolder } from "../support/temporary.ts";

const base = makeFolder();
const clone = join(base, "clone");
afterAll(() => removeFolder(base));

/** npm's own variables would point a nested npm back at this checkout. */
function run(program: string, args: string[], invocation: Invocation) {
  const inherited = Object.keys(process.env).filter((name) =>
    /^npm_(config_local_prefix|package_|lifecycle_)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    // Or each install would ask the registry about every package again.
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    TEND_CONFIG: undefined,
    ...invocation.env,
  };
  return ok(launch(program, args, { ...invocation, env }).ended);
}

function processesIn(folder: string) {
  const commandOf = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && commandOf(pid).includes(folder));
}

beforeAll(() => run("git", ["clone", "--quiet", ROOT, clone], { cwd: base }));

describe("npm start, on a fresh clone,", () => {
  test("sets everything up, converges three peers twice, and leaves nothing running", async () => {
    const { stdout } = await run("npm", ["start"], { cwd: clone });
    expect(stdout).toContain("n1, n2, n3 ready, on etcd.");
    for (const node of ["n1", "n2", "n3"])
      expect(stdout).toContain(`greeting = Hello from ${node}`);
    expect(stdout).toMatch(/3 of 3 nodes: \d+ steps changed.*3 of 3 nodes: nothing changed/s);
    expect(processesIn(clone)).toEqual([]);
    expect((await run("git", ["status", "--porcelain"], { cwd: clone })).stdout).toBe("");
  });

  test("says so in a line when it can have no etcd, and goes on without", async () => {
    const { stdout, stderr } = await run("npm", ["start"], {
      cwd: clone,
      env: { TEND_ETCD: "none" },
    });
    expect(stderr).toMatch(/^Using the embedded store.*\n$/);
    expect(stdout).toContain("3 of 3 nodes: nothing changed");
  });
});

/** `PATH` decides which Node runs it. */
async function expectItWorks(program: string, PATH = process.env.PATH) {
  const cwd = temporaryFolder();
  const env = { PATH, TEND_ETCD: await etcdBinary() };
  const tend = async (...args: string[]) => {
    const { stdout, stderr } = await run(program, args, { cwd, env });
    expect(stderr).toBe("");
    return stdout;
  };
  const apply = ["apply", "-f", join(clone, "examples", "hello"), "--var", `root=${cwd}`];
  await tend(...apply, "--local", "--state-dir", "state");
  expect(readIfAny(join(cwd, "local", "site.conf"))).toContain("Hello from local");
  await tend("check", join(clone, "examples", "web-server"));

  onTestFinished(async () => void (await tend("dev", "down")));
  await tend("dev", "up", "--address", loopbackAddress());
  await tend(...apply);
  expect(readIfAny(join(cwd, "n3", "site.conf"))).toContain("Hello from n3");
  const { url } = JSON.parse(await tend("ui", "-o", "json"));
  expect((await fetch(new URL("app.js", url))).headers.get("content-type")).toMatch(/javascript/);
  expect(readFileSync(join(cwd, ".tend/nodes/n1/daemon.log"), "utf8")).not.toMatch(/\(node:\d+\)/);
  return cwd;
}

function emptyProject() {
  return temporaryFolder({ "package.json": '{"private": true, "type": "module"}' });
}

test("the tarball works, on Node 24 too, with its library, types and .proto files", async () => {
  const fetching = condaEnvironment("nodejs=24");
  await run("npm", ["pack", "--pack-destination", base], { cwd: clone });
  const project = emptyProject();
  const tarball = readdirSync(base).find((name) => name.endsWith(".tgz"))!;
  await run("npm", ["install", join(base, tarball)], { cwd: project });
  const installed = join(project, "node_modules", "tend");
  expect(existsSync(join(installed, "dist", "bytecode"))).toBe(false);
  expect(existsSync(join(installed, "apis", "proto", "tend", "v1alpha", "objects.proto"))).toBe(
    true,
  );
  expect(existsSync(join(installed, "dist", "types", "client", "index.d.ts"))).toBe(true);
  const tend = join(project, "node_modules", ".bin", "tend");
  const cwd = await expectItWorks(tend);
  const PATH = `${join(await fetching, "bin")}:${process.env.PATH}`;
  expect((await run("node", ["--version"], { env: { PATH } })).stdout).toMatch(/^v24\./);
  await expectItWorks(tend, PATH);

  const program = `import { Client, readConfig } from "tend";
    const client = new Client(readConfig());
    console.log((await client.list({ kind: "nodes" })).items.length);
    client.close();`;
  writeFileSync(join(project, "count.js"), program);
  expect((await run(process.execPath, [join(project, "count.js")], { cwd })).stdout).toBe("3\n");

  const example = join(installed, "examples", "own-module", "modules", "jsonKey.mjs");
  const text = readFileSync(example, "utf8");
  writeFileSync(join(project, "right.mjs"), text);
  writeFileSync(join(project, "wrong.mjs"), text.replace("({ value })", "({ valeu: value })"));
  const tsc = [join(ROOT, "node_modules", "typescript", "bin", "tsc"), "--noEmit", "--allowJs"];
  const types = ["--types", "node", "--typeRoots", join(ROOT, "node_modules", "@types")];
  const words = [...tsc, "--strict", "--module", "nodenext", ...types, "right.mjs", "wrong.mjs"];
  const { stdout } = await launch(process.execPath, words, { cwd: project }).ended;
  expect(stdout).toMatch(/^wrong\.mjs.*Property 'valeu' does not exist.*\n$/);
});

test.each(effort([], ["global", "local"]))("a %s install from git works", async (kind) => {
  const isGlobal = kind === "global";
  const cwd = isGlobal ? temporaryFolder() : emptyProject();
  const flags = isGlobal ? ["-g", "--prefix", cwd, "--install-links"] : [];
  await run("npm", ["install", ...flags, `git+file://${clone}`], { cwd });
  await expectItWorks(join(cwd, isGlobal ? "bin" : "node_modules/.bin", "tend"));
});
