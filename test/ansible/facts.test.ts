import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lazyFacts } from "../../engine/facts/index.ts";
import { DISTRIBUTIONS } from "../engine/facts/distributions.ts";
import { read, readAll } from "../engine/facts/support.ts";
import { launch, ok } from "../support/cli.ts";
import { helper } from "../support/helpers.ts";
import { temporaryFolder } from "../support/temporary.ts";

const PYTHON = "/usr/bin/python3";

/** Facts of `setup` that tend does not have, by the reason. */
const LEFT_OUT = {
  "they describe Ansible's own workings": [
    ...["gather_subset", "module_setup", "selinux_python_present", "discovered_interpreter_python"],
    ...["distribution_file_parsed", "distribution_file_path", "distribution_file_variety"],
    ...["distribution_file_search_string", "system_capabilities", "system_capabilities_enforced"],
  ],
  "storage is better asked of lsblk and lvs": [
    ...["devices", "device_links", "lvm", "fibre_channel_wwn", "hostnqn", "iscsi_iqn"],
  ],
  "they say little about a server": ["is_chroot", "form_factor"],
};

/** Facts that are compared in a test of their own, since they are not the same twice. */
const CHANGING = [
  ...["date_time", "uptime_seconds", "loadavg", "memfree_mb", "swapfree_mb", "memory_mb"],
  ...["mounts", "env"],
];

/** Ansible gives these in no fixed order. */
const UNORDERED = /^(?:interfaces|all_ipv._addresses|virtualization_tech_\w+)$/;

/** What ethtool adds to an interface, where it is installed. */
const FROM_ETHTOOL = ["features", "timestamping", "hw_timestamp_filters", "phc_index"];

/** The facts that a module gives, without their prefix. */
async function ansible(module: string, args = "", { within = [] as string[], env = {} } = {}) {
  const home = temporaryFolder();
  const [program, ...words] = [
    ...within,
    ...["ansible", "localhost", "--connection=local", `--tree=${home}`, "-m", module, "-a", args],
    `--extra-vars=ansible_python_interpreter=${PYTHON}`,
  ];
  const own = { HOME: home, ANSIBLE_REMOTE_TEMP: home, LC_ALL: "C.UTF-8" };
  await ok(launch(program, words, { cwd: home, env: { ...own, ...env } }).ended);
  const facts = JSON.parse(readFileSync(join(home, "localhost"), "utf8")).ansible_facts ?? {};
  return Object.fromEntries(
    Object.keys(facts).map((key) => [key.replace(/^ansible_/, ""), facts[key]]),
  );
}

async function tendWithin([program, ...words]: string[], names: string[], env = {}) {
  const { ended } = launch(program, [...words, ...helper("facts"), ...names], { env });
  return JSON.parse((await ok(ended)).stdout);
}

function comparable(facts, names: string[]) {
  const tidy = (name: string, fact) => {
    if (UNORDERED.test(name)) return fact?.toSorted();
    if (fact?.device === undefined) return fact;
    return Object.fromEntries(Object.entries(fact).filter(([key]) => !FROM_ETHTOOL.includes(key)));
  };
  return Object.fromEntries(names.map((name) => [name, tidy(name, facts[name])]));
}

function shapeOf(fact) {
  if (typeof fact !== "object") return typeof fact;
  return Object.fromEntries(Object.entries(fact).map(([key, part]) => [key, shapeOf(part)]));
}

test("every fact of setup is the same, or is left out for a reason", async () => {
  const theirs = await ansible("setup");
  // Where the first process is no service manager, Ansible gives that program's name.
  const hasInit = /^(?:systemd|init)$/m.test(readFileSync("/proc/1/comm", "utf8"));
  const passedOver = [...Object.values(LEFT_OUT).flat(), ...CHANGING, hasInit || "service_mgr"];
  const names = Object.keys(theirs).filter((name) => !passedOver.includes(name));
  const facts = lazyFacts({ customFolder: temporaryFolder() });

  expect(names.length).toBeGreaterThan(60);
  expect(comparable(await readAll(facts, names), names)).toEqual(comparable(theirs, names));
  expect([...facts.keys()].filter((name) => !(name in theirs))).toEqual([]);
});

test("facts that change have the same shape, and values close by", async () => {
  const theirs = await ansible("setup", "", { env: { MARKER: "a b" } });
  const ours = await tendWithin(["env"], CHANGING, { MARKER: "a b" });

  const measured = ["date_time", "loadavg", "memory_mb"];
  expect(shapeOf(comparable(ours, measured))).toEqual(shapeOf(comparable(theirs, measured)));
  expect(ours.env.MARKER).toBe(theirs.env.MARKER);
  expect(Math.abs(ours.uptime_seconds - theirs.uptime_seconds)).toBeLessThan(120);
  expect(ours.memory_mb.real.total).toBe(theirs.memory_mb.real.total);
  expect([ours.memfree_mb, ours.swapfree_mb]).toEqual([
    ours.memory_mb.real.free,
    ours.memory_mb.swap.free,
  ]);

  const steady = (mounts) =>
    mounts
      .toSorted((a, b) => a.mount.localeCompare(b.mount))
      .map((mount) => {
        const { size_available, size_total, block_available, block_used, block_total } = mount;
        const { inode_available, inode_used, inode_total } = mount;
        return {
          ...mount,
          size_available: size_available * block_total === size_total * block_available,
          block_available: typeof block_available,
          block_used: block_used + block_available,
          inode_available: typeof inode_available,
          inode_used: inode_used + inode_available === inode_total,
          // Some file systems make inodes as they go.
          inode_total: typeof inode_total,
        };
      });
  expect(steady(ours.mounts)).toEqual(steady(theirs.mounts));
});

test.each(["Europe/Berlin", "Australia/Sydney", "Asia/Kolkata"])("date_time in %s", async (TZ) => {
  const { date_time: ours } = await tendWithin(["env"], ["date_time"], { TZ });
  // Ansible's own collector, with its clock stopped at the instant that tend saw.
  const code = `
import json, sys, time
from ansible.module_utils.facts.system.date_time import DateTimeFactCollector
time.time = lambda: float(sys.argv[1])
print(json.dumps(DateTimeFactCollector().collect()["date_time"]))`;
  const instant = String(Date.parse(ours.iso8601_micro) / 1000);
  const { stdout } = await ok(launch(PYTHON, ["-c", code, instant], { env: { TZ } }).ended);
  expect(ours).toEqual(JSON.parse(stdout));
});

test("bridges, aliases, second addresses and interfaces that are down", async () => {
  const setUp = `
    mount -t sysfs sysfs /sys
    echo 1 > /proc/sys/net/ipv6/conf/default/addr_gen_mode
    ip link set lo up
    ip link add br-idle address 02:00:00:00:00:01 type bridge
    ip link add near address 02:00:00:00:00:02 type veth peer far address 02:00:00:00:00:03
    ip link set near up mtu 1400
    ip link set far up
    ip addr add 203.0.113.1/25 dev br-idle
    ip addr add 198.51.100.7/26 brd + dev near
    ip addr add 192.0.2.7/24 brd + dev near
    ip addr add 192.0.2.8/24 dev near
    ip addr add 192.0.2.9/24 dev near label near:web
    ip addr add 2001:db8::7/64 dev near nodad
    ip addr add fd00::7/64 dev near nodad
    ip route add default via 198.51.100.1 metric 200
    ip route add default via 192.0.2.1 metric 100
    ip route add default via 2001:db8::1
    exec "$@"`;
  const within = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-ec", setUp, "sh"];
  const names = [
    ...["interfaces", "all_ipv4_addresses", "all_ipv6_addresses", "default_ipv4", "default_ipv6"],
    ...["lo", "near", "far", "br_idle"],
  ];
  const theirs = await ansible("setup", "gather_subset=!all,!min,network", { within });
  const ours = await tendWithin(within, [...names, "near_web"]);

  expect(comparable(ours, names)).toEqual(comparable(theirs, names));
  expect(ours.default_ipv4).toMatchObject({ address: "192.0.2.7", gateway: "192.0.2.1" });
  // Ansible has an alias's address in `ipv4` only if no other is in its subnet.
  expect([ours.near_web.ipv4]).toEqual(theirs.near_web.ipv4_secondaries);
  expect([ours.basic.default_ipv4, ours.basic.default_ipv6]).toEqual([
    theirs.default_ipv4,
    theirs.default_ipv6,
  ]);
});

test.each([
  ["192.0.2.7 web1.example.com web1", "web1.example.com"],
  ["192.0.2.7 web1 web1.example.org", "web1.example.org"],
  ["", "web1"],
])("fqdn, with %j in /etc/hosts", async (hosts, fqdn) => {
  const folder = temporaryFolder({ hosts: `${hosts}\n`, "nsswitch.conf": "hosts: files\n" });
  const setUp = `
    for file in hosts nsswitch.conf; do mount --bind "${folder}/$file" "/etc/$file"; done
    hostname web1
    exec "$@"`;
  const within = [
    "unshare",
    "--map-root-user",
    "--net",
    "--uts",
    "--mount",
    "sh",
    "-ec",
    setUp,
    "sh",
  ];
  const names = ["fqdn", "domain", "hostname", "nodename"];
  const theirs = await ansible("setup", "gather_subset=!all,!min,platform", { within });
  expect(comparable(await tendWithin(within, names), names)).toEqual(comparable(theirs, names));
  expect(theirs.fqdn).toBe(fqdn);
});

test.each([
  ["services", "service_facts", ""],
  ["getent_passwd", "getent", "database=passwd"],
  ["getent_group", "getent", "database=group"],
])("%s is what %s gives", async (name, module, args) => {
  const theirs = (await ansible(module, args))[name] ?? {};
  expect(await read(lazyFacts(), name)).toEqual(theirs);
});

test("packages is what package_facts gives", async () => {
  // Ansible takes `category` from the repository's index, which may overrule the package's own.
  const withoutCategory = (packages) =>
    JSON.parse(JSON.stringify(packages, (key, part) => (key === "category" ? typeof part : part)));
  // Left to choose, it would list the empty database of the rpm that the host tests install.
  const { packages } = await ansible("package_facts", "manager=apt");
  const ours = await read(lazyFacts(), "packages");
  expect(withoutCategory(ours)).toEqual(withoutCategory(packages));
  expect(ours.dpkg).toEqual(packages.dpkg);
});

test("getent_shadow is what getent gives", async () => {
  const folder = temporaryFolder({ shadow: "root:*:19000:0:99999:7:::\nweb:!:19001::::::\n" });
  const setUp = `mount --bind "${folder}/shadow" /etc/shadow; exec "$@"`;
  const within = ["unshare", "--map-root-user", "--mount", "sh", "-ec", setUp, "sh"];
  const theirs = (await ansible("getent", "database=shadow", { within })).getent_shadow;
  expect((await tendWithin(within, ["getent_shadow"])).getent_shadow).toEqual(theirs);
  expect(theirs.web[0]).toBe("!");
});

test("custom facts are what Ansible reads from the same folder", async () => {
  const customFolder = temporaryFolder({
    "json.fact": '{"b": [1, 2.5, null, true], "a": {"x": "é"}}',
    "list.fact": "[1, 2]",
    "ini.fact": "# why\n[DEFAULT]\nz: 1\n[Main]\nKey = a=b ; c\nlong = x\n  y\nempty =\n[two]\nz=2",
    "empty.fact": "",
    "program.fact": "#!/bin/sh\necho '{\"n\": 3}'",
    "ignored.txt": "x",
  });
  chmodSync(join(customFolder, "program.fact"), 0o755);
  const { local } = await ansible("setup", `gather_subset=!all fact_path=${customFolder}`);
  expect(await read(lazyFacts({ customFolder }), "ansible_local")).toEqual(local);
  expect(Object.keys(local)).toHaveLength(5);
});

test.each(DISTRIBUTIONS)("Ansible names $title as the table does", async ({ files, facts }) => {
  const code = `
import json
from unittest.mock import Mock
from ansible.module_utils.facts.system.distribution import Distribution
print(json.dumps(Distribution(Mock()).get_distribution_facts()))`;
  // An empty PATH hides this machine's lsb_release.
  const setUp = 'mount --bind "$1" /etc; PATH=/nonexistent exec "$2" -c "$3"';
  const words = ["--map-root-user", "--mount", "sh", "-ec", setUp, "sh"];
  const { ended } = launch("unshare", [...words, temporaryFolder(files), PYTHON, code]);
  const theirs = JSON.parse((await ok(ended)).stdout);
  expect(comparable(theirs, Object.keys(facts))).toEqual(facts);
});
