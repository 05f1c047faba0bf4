// These install from the registry, and test what is committed rather than the work tree.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launch, ok, ROOT, type Invocation } from "../support/cli.ts";
import { loopbackAddress, readIfAny } from "../support/cluster.ts";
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

async function expectItWorks(tend: string) {
  const cwd = temporaryFolder();
  const apply = ["apply", "-f", join(clone, "examples", "hello"), "--var", `root=${cwd}`];
  await run(tend, [...apply, "--local", "--state-dir", "state"], { cwd });
  expect(readIfAny(join(cwd, "local", "site.conf"))).toContain("Hello from local");
  await run(tend, ["check", join(clone, "examples", "web-server")], { cwd });

  onTestFinished(async () => void (await run(tend, ["dev", "down"], { cwd })));
  await run(tend, ["dev", "up", "--address", loopbackAddress()], {
    cwd,
    env: { TEND_ETCD: await etcdBinary() },
  });
  await run(tend, apply, { cwd });
  expect(readIfAny(join(cwd, "n3", "site.conf"))).toContain("Hello from n3");
  const { url } = JSON.parse((await run(tend, ["ui", "-o", "json"], { cwd })).stdout);
  expect((await fetch(new URL("app.js", url))).headers.get("content-type")).toMatch(/javascript/);
  return cwd;
}

function emptyProject() {
  return temporaryFolder({ "package.json": '{"private": true, "type": "module"}' });
}

test("the tarball works, with its library, its types and its .proto files", async () => {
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
  const cwd = await expectItWorks(join(project, "node_modules", ".bin", "tend"));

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
