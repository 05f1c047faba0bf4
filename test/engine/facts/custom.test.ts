import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { lazyFacts } from "../../../engine/facts/index.ts";
import { firstOpenToOthers } from "../../../engine/facts/trust.ts";
import { whenReady } from "../../../engine/not-yet.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { render } from "../template/support.ts";

/** A file that starts with `#!` is made executable. */
function host(files, options = {}) {
  const folder = temporaryFolder(files);
  for (const [name, content] of Object.entries(files)) {
    chmodSync(join(folder, name), String(content).startsWith("#!") ? 0o755 : 0o644);
  }
  let facts;
  const show = (expression) =>
    whenReady(() => {
      facts ??= lazyFacts({ customFolder: folder, ...options });
      return render(`{{ ${expression} }}`, { facts });
    });
  return { folder, show };
}

test.each([
  ["a.fact", '{"b": 18446744073709551617, "10": 2.0}', "{'b': 18446744073709551617, '10': 2.0}"],
  ["a.fact", '{"$number": "{{ 6*7 }}"}', "{'$number': '{{ 6*7 }}'}"],
  ["a.fact", '"text"', "text"],
  ["a.fact", "[b]\r\nPort = 80\r\n[10]\r\nx: 5%", "{'b': {'port': '80'}, '10': {'x': '5%'}}"],
  ["a.fact", Buffer.from("\uFEFF[b]\nx=é", "utf16le"), "{'b': {'x': 'é'}}"],
  ["a.fact", "#!/bin/sh\necho '[b]'; echo x=1; echo noise >&2", "{'b': {'x': '1'}}"],
  ["a.json", "\uFEFF[1, null]", "[1, None]"],
  ["a.yaml", "z: NO\na: '{{ x }}'", "{'z': 'NO', 'a': '{{ x }}'}"],
  ["a.yml", "", "{}"],
])("reads %s holding %j", async (name, content, expected) => {
  const { show } = host({ [name]: content });
  expect([await show("facts.local.a"), await show("facts.ansible_local.a")]).toEqual([
    expected,
    expected,
  ]);
});

test.each([
  [{ "a.fact": '{"a": [1,\n 2}' }, /a\.fact:2:\d+: a bracket/],
  [{ "a.fact": "port=80" }, /a\.fact:1:1: this is neither JSON nor INI/],
  [{ "a.fact": "[a]\nx=1\nX=2" }, /a\.fact:3:1: "x" is given twice/],
  [{ "a.fact": "[a]\nword" }, /a\.fact:2:1: expected "key = value"/],
  [{ "a.yaml": "a: 1\n---\nb: 2" }, /a\.yaml:3:1: a fact is one document/],
  [{ "a.fact": "{}", "a.json": "{}" }, /both \S+a\.fact and \S+a\.json give it/],
  [{ "a.fact": "#!/bin/sh\necho oops" }, /line 1 of what \S+a\.fact printed: this is neither/],
  [{ "a.fact": "#!/bin/sh\necho {}; echo no disk >&2; exit 3" }, /exited with status 3\nno disk/],
  [{ "a.fact": "#!/nonexistent" }, /exited with status 127/],
])("%j fails its own readers only", async (files, reason) => {
  const { show } = host({ ...files, "good.json": "1" });
  const problem = await show("facts.local.a | default(0)").catch((error) => error);
  expect(problem).toMatchObject({ code: "Environment", message: expect.stringMatching(reason) });
  expect(problem.message).toContain("cannot gather facts.local.a: ");
  expect(await show("facts.local.good")).toBe("1");
});

test("a pipe and a broken link are refused, not waited for", async () => {
  const { folder, show } = host({});
  execFileSync("mkfifo", [join(folder, "pipe.fact")]);
  symlinkSync("gone", join(folder, "link.fact"));
  await expect(show("facts.local.pipe")).rejects.toThrow("is not a file");
  await expect(show("facts.local.link")).rejects.toThrow("no such file");
});

test("a program runs when its fact is read, and once", async () => {
  const { folder, show } = host({
    "a.fact": '#!/bin/sh\necho x >> "$0.log"; echo 1',
    "b.json": "2",
  });
  const log = join(folder, "a.fact.log");
  expect(await show("[facts.local | list, facts.local.b, facts.local.c is defined]")).toBe(
    "[['a', 'b'], 2, False]",
  );
  expect(existsSync(log)).toBe(false);
  expect([await show("facts.local.a"), await show("facts.local.a + 1")]).toEqual(["1", "2"]);
  expect(readFileSync(log, "utf8")).toBe("x\n");
});

test("a program that hangs is ended at the deadline", async () => {
  const { show } = host({ "a.fact": "#!/bin/sh\nsleep 600" }, { deadlineMs: 200 });
  await expect(show("facts.local.a")).rejects.toMatchObject({ code: "Timeout" });
});

test("the folder is $TEND_FACTS_DIR, and need not exist", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const show = () => {
    const facts = lazyFacts();
    return whenReady(() => render("{{ facts.local }}", { facts }));
  };
  vi.stubEnv("TEND_FACTS_DIR", temporaryFolder({ "a.json": "1", ".b.json": "2", "c.fact~": "3" }));
  expect(await show()).toBe("{'a': 1}");
  vi.stubEnv("TEND_FACTS_DIR", "/nonexistent");
  expect(await show()).toBe("{}");
});

describe("as root", () => {
  test.each([
    ["the program", "a.fact"],
    ["its folder", "."],
  ])("no program runs if others can write %s", async (_, open) => {
    const asRoot = vi.spyOn(process, "geteuid").mockReturnValue(0);
    onTestFinished(() => asRoot.mockRestore());
    const { folder, show } = host({ "a.fact": '#!/bin/sh\ntouch "$0.ran"' });
    chmodSync(join(folder, open), 0o775);
    await expect(show("facts.local.a")).rejects.toMatchObject({ code: "Denied" });
    expect(existsSync(join(folder, "a.fact.ran"))).toBe(false);
  });

  test("links are followed, through every folder on their way", () => {
    const folder = temporaryFolder({ "open/x": "" });
    chmodSync(join(folder, "open"), 0o777);
    symlinkSync("/bin/sh", join(folder, "open/hop"));
    symlinkSync("open/hop", join(folder, "a.fact"));
    const firstOpen = process.geteuid?.() === 0 ? join(folder, "open") : expect.any(String);
    expect(firstOpenToOthers(join(folder, "a.fact"))).toEqual(firstOpen);
    expect(firstOpenToOthers("/bin/sh")).toBeUndefined();
  });
});
