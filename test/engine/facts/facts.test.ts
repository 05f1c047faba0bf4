import { spawn } from "node:child_process";
import { hostname } from "node:os";
import { join } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { toPlain } from "../../../apis/values/plain.ts";
import { readDistribution } from "../../../engine/facts/distribution.ts";
import { describeProcessors } from "../../../engine/facts/hardware.ts";
import { basicFacts, isShareable, lazyFacts } from "../../../engine/facts/index.ts";
import { describeCommandLine } from "../../../engine/facts/platform.ts";
import { describeResolver } from "../../../engine/facts/resolver.ts";
import { describeSelinux } from "../../../engine/facts/security.ts";
import { whenReady } from "../../../engine/not-yet.ts";
import { launch, ok } from "../../support/cli.ts";
import { helper } from "../../support/helpers.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { render } from "../template/support.ts";
import { DISTRIBUTIONS } from "./distributions.ts";
import { read } from "./support.ts";

// The real function, with its calls counted.
vi.mock("node:child_process", async (original) => {
  const real = await original<typeof import("node:child_process")>();
  return { ...real, spawn: vi.fn(real.spawn) };
});
beforeEach(() => void vi.mocked(spawn).mockClear());

const rendered = (text, facts = lazyFacts()) => whenReady(() => render(text, { facts }));

describe("what is gathered", () => {
  test("takes no process for the basic facts, the cheap ones or a name that is no fact", () => {
    const facts = lazyFacts();
    const text = `{{ facts.nodename }} {{ facts.eth99 is defined }} {{ 'mounts' in facts | list }}`;
    const cheap = ["os_family", "selinux", "dns", "memory_mb", "virtualization_type", "user_id"];
    expect(cheap.filter((name) => facts.get(name) === undefined)).toEqual([]);
    expect(render(text, { facts })).toBe(`${hostname()} False True`);
    expect(basicFacts()).toEqual(basicFacts());
    expect(spawn).not.toHaveBeenCalled();
  });

  test("is gathered once for a map, and anew for the next", async () => {
    const facts = lazyFacts();
    const first = await rendered(
      "{{ facts.lo.ipv4.address }} {{ 'lo' in facts.interfaces }}",
      facts,
    );
    expect(first).toBe("127.0.0.1 True");
    const processes = vi.mocked(spawn).mock.calls.length;
    await rendered("{{ facts.default_ipv4 }} {{ facts.lo }}", facts);
    expect(spawn).toHaveBeenCalledTimes(processes);
    await rendered("{{ facts.lo }}");
    expect(spawn).toHaveBeenCalledTimes(2 * processes);
  });

  test("has types that templates can work with", async () => {
    const text = `{{ facts.memtotal_mb is integer }} {{ facts.loadavg['1m'] is float }}
{{ facts.getent_passwd.root[1] }} {{ facts.date_time.year | int > 2000 }}
{{ facts.mounts | rejectattr('mount', 'string') | list }}`;
    expect(await rendered(text)).toBe("True True\n0 True\n[]");
  });

  test("prints whole, without the accounts, packages and services", async () => {
    const all = JSON.parse(
      await rendered("{{ facts | to_json }}", lazyFacts({ customFolder: temporaryFolder() })),
    );
    expect(all).toMatchObject({ system: "Linux", lo: { type: "loopback" }, local: {} });
    expect(Object.keys(all).filter((name) => /^getent|packages|services/.test(name))).toEqual([]);
  });
});

describe("a fact that cannot be gathered", () => {
  test.each([
    [{ deadlineMs: 0 }, "Timeout", "getent did not finish within 0 s"],
    [{ signal: AbortSignal.abort() }, "Environment", "tend was told to stop"],
  ])("fails its readers, default or not, and no others", async (options, code, reason) => {
    const facts = lazyFacts(options);
    await expect(rendered("{{ facts.getent_group | default('') }}", facts)).rejects.toMatchObject({
      code,
      message: expect.stringContaining(`cannot gather facts.getent_group: ${reason}`),
    });
    expect(await rendered("{{ facts.system }}", facts)).toBe("Linux");
  });

  test("is never taken for empty", async () => {
    const folder = temporaryFolder({ shadow: "", "nsswitch.conf": "shadow: files\n" });
    const setUp = `for f in shadow nsswitch.conf; do mount --bind "$0/$f" /etc/$f; done; exec "$@"`;
    const within = ["--map-root-user", "--mount", "sh", "-ec", setUp, folder];
    const { stderr } = await launch("unshare", [...within, ...helper("facts"), "getent_shadow"])
      .ended;
    expect(stderr).toContain("this user may not read the shadow database");
  });
});

test("mounts has awkward names as they are, and marks binds", async () => {
  const folder = temporaryFolder({ "a b\n$c/x": "", "bound/x": "" });
  const setUp = `
    mount -t tmpfs -o size=1m /disk "$1"
    mkdir "$1/part"
    mount --bind "$1/part" "$2"
    shift 2
    exec "$@"`;
  const places = [join(folder, "a b\n$c"), join(folder, "bound")];
  const within = ["--map-root-user", "--mount", "sh", "-ec", setUp, "sh", ...places];
  const { stdout } = await ok(launch("unshare", [...within, ...helper("facts"), "mounts"]).ended);
  expect(JSON.parse(stdout).mounts.filter(({ device }) => device === "/disk")).toMatchObject([
    { mount: places[0], size_total: 2 ** 20, options: expect.not.stringContaining("bind") },
    { mount: places[1], size_total: 2 ** 20, options: expect.stringMatching(/,bind$/) },
  ]);
});

test("other nodes see nothing that the host keeps to itself", async () => {
  const kept = ["env", "getent_shadow", "getent_passwd", "cmdline", "machine_id", "product_uuid"];
  expect([...kept, "local_ansible"].filter(isShareable)).toEqual([]);
  const open = [...Object.keys(basicFacts()), "eth7", "packages", "local"];
  expect(open.filter((name) => !isShareable(name))).toEqual([]);
  expect(await read(lazyFacts(), "env")).toEqual({ ...process.env });
});

test.each(DISTRIBUTIONS)("names $title", ({ files, facts }) => {
  expect(readDistribution((path) => files[path.replace("/etc/", "")] ?? "")).toEqual(facts);
});

describe("other hosts' files", () => {
  test.each([
    [
      "two sockets with threads",
      8,
      (n) => `physical id\t: ${n % 2}\nsiblings\t: 4\ncpu cores\t: 2`,
      [2, 2, 2],
    ],
    ["ARM", 4, () => "BogoMIPS\t: 50.00\nCPU part\t: 0xd0c", [4, 1, 1]],
  ])("the processors of %s", (_, vcpus, details, [count, cores, threads]) => {
    const info = Array.from({ length: vcpus }, (_, n) => `processor\t: ${n}\n${details(n)}\n`);
    expect(describeProcessors(info.join("\n"))).toMatchObject({
      processor_vcpus: vcpus,
      processor_count: count,
      processor_cores: cores,
      processor_threads_per_core: threads,
    });
  });

  test("a kernel's command line", () => {
    const { cmdline, proc_cmdline } = describeCommandLine('ro root=UUID=1 tty=a tty=b x="c d" y=');
    const others = { ro: true, root: "UUID=1", x: '"c d"', y: "" };
    expect(toPlain(cmdline)).toEqual({ ...others, tty: "b" });
    expect(toPlain(proc_cmdline)).toEqual({ ...others, tty: ["a", "b"] });
  });

  test("a resolver's settings", () => {
    const config = "# a\nnameserver 192.0.2.1\nnameserver ::1\nsearch a b\noptions ndots:2 rotate";
    expect(toPlain(describeResolver(config))).toEqual({
      nameservers: ["192.0.2.1", "::1"],
      search: ["a", "b"],
      options: { ndots: "2", rotate: true },
    });
  });

  test("SELinux, set to permissive by hand", () => {
    const files = {
      "/sys/fs/selinux/enforce": "0",
      "/sys/fs/selinux/policyvers": "33",
      "/etc/selinux/config": "# SELINUX= can be disabled\nSELINUX=enforcing\nSELINUXTYPE=mls",
    };
    expect(describeSelinux((path) => files[path])).toEqual({
      status: "enabled",
      policyvers: 33,
      config_mode: "enforcing",
      mode: "permissive",
      type: "mls",
    });
  });
});
