import { beforeAll, describe, expect, test } from "vitest";
import { ED25519, OTHER_ED25519 } from "../../modules/support/keys.ts";
import { publish, statusOf, useOnly } from "../support/debs.ts";
import { EXCHANGE, useHost, type HostReport } from "../support/host.ts";
import { KEY, makeKey } from "../support/signing.ts";
import { steps } from "../support/steps.ts";

const host = useHost();

const UNIT = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n";
const HASH = "$6$pepper$" + "a1B2".repeat(21) + "xy";

/** All that the steps below change. The shadow tools keep the day of a password's last change. */
const STATE = `set +e
  sort /etc/passwd /etc/group; cut -d: -f1,2,4- /etc/shadow | sort
  find /home /srv /etc/{cron.d,sysctl.d,modprobe.d,modules-load.d,nftables,systemd/system} \\
    /etc/apt/{keyrings,sources.list.d} /var/cache/tend-* -printf '%p %m %u:%g %l\\n' | sort
  cat ~old/.ssh/authorized_keys /etc/{fstab,hostname,timezone} /etc/sysctl.d/*
  hostname; readlink /etc/localtime; cat /proc/sys/net/ipv4/ip_default_ttl
  findmnt -rno TARGET,OPTIONS | grep ^/srv; nft list ruleset | sort
  dpkg-query -Wf '\${Package} \${Version} \${Status}\\n' 't-*' | grep 'ok installed'
  for unit in t-daemon own idle busy; do
    echo $unit $(systemctl is-active $unit) $(systemctl is-enabled $unit)
  done`;

let everything: string[];

beforeAll(async () => {
  await makeKey(host);
  await publish(host, "main", [
    ...["t-old", "t-kept", "t-base"].map((name) => ({ name })),
    { name: "t-needy", control: "Depends: t-base" },
    { name: "t-kept", version: "2.0" },
  ]);
  await publish(host, "vendor", [
    {
      name: "t-daemon",
      control: "Depends: t-lib",
      files: { "lib/systemd/system/t-daemon.service": UNIT },
    },
    { name: "t-lib" },
  ]);
  await useOnly(host, "main");
  for (const name of ["idle", "busy"])
    await host.write(`/lib/systemd/system/${name}.service`, UNIT);
  await host.sh(`apt-get update -qq; apt-get install -qq t-old t-kept=1.0
    systemctl enable --now busy
    useradd -m -G mail old; useradd -M leaver; groupadd spare
    install -d -o old -m 700 ~old/.ssh; echo '${OTHER_ED25519} own' > ~old/.ssh/authorized_keys
    mkdir /srv/ram; mount -t tmpfs -o nodev ram /srv/ram
    nft 'add table inet older; add chain inet older theirs'`);

  const key = JSON.stringify(await host.sh(`cat ${KEY}`));
  everything = [
    `packageRepository: {name: vendor, url: "copy:${EXCHANGE}/vendor", suite: ./, key: ${key}}`,
    "package: {name: [t-daemon, t-lib], hold: true}",
    "package: {name: t-old, state: absent}",
    "service: {name: t-daemon, running: true, enabled: true}",
    `file: {path: /etc/systemd/system/own.service, content: ${JSON.stringify(UNIT)}}`,
    "service: {name: own, running: true, enabled: true}",
    "service: {name: idle, running: true, enabled: true}",
    "service: {name: busy, running: false, enabled: false, masked: true}",
    "service: {name: not-installed, masked: true}",
    "group: shop",
    "group: {name: spare, state: absent}",
    `user: {name: ada, groups: [shop], password: "${HASH}", home: /srv/homes/ada}`,
    `authorizedKey: {user: ada, key: ${ED25519}}`,
    "user: {name: old, groups: [shop], exactGroups: true, shell: /bin/dash, expires: 2040-01-01}",
    `authorizedKey: {user: old, key: ${ED25519}, exclusive: true}`,
    "user: {name: leaver, state: absent}",
    "cron: {name: job, schedule: '@daily', user: ada, command: 'true'}",
    "sysctl: {name: net.ipv4.ip_default_ttl, value: 77}",
    "sysctl: {name: net.ipv4.no_such_key, value: 1, optional: true}",
    "mount: {path: /srv/new/ram, source: tmpfs, type: tmpfs, options: size=1m}",
    "mount: {path: /srv/ram, source: tmpfs, type: tmpfs, options: noexec}",
    "hostname: web-1",
    "timezone: Asia/Tokyo",
    "kernelModule: {name: made-up, blacklist: true}",
    "nftables: {table: wall, rules: 'chain input { tcp dport 81 drop; }'}",
    "nftables: {table: older, rules: 'chain ours {}'}",
  ];
});

const pruning = (...all: string[]) => `prune: steps\n${steps(...all)}`;
const remarksOf = (report: HostReport) => [
  ...report.steps.flatMap(({ note, problem }) => problem?.message ?? note ?? []),
  ...(report.orphans ?? []).map(({ id, reason }) => `${id} stays, since ${reason}`),
];

describe.each([
  ["revert", (_: string, run: string) => host.report(["revert", run])],
  ["prune", (name: string) => host.apply(pruning("log: nothing is left"), { name })],
])("%s", (way, takeBack) => {
  async function applied(name: string, ...all: string[]) {
    const report = await host.apply(pruning(...all), { name: `${way}-${name}` });
    expect(report, JSON.stringify(report.problem)).toMatchObject({ changed: all.length });
    return () => takeBack(`${way}-${name}`, report.run);
  }

  test("takes back what each module did, to new things and to old", async () => {
    const before = await host.sh(STATE);
    const undo = await applied("all", ...everything);
    expect(await host.sh(STATE)).not.toBe(before);
    const report = await undo();
    expect(remarksOf(report)).toEqual([]);
    expect(await host.sh(STATE)).toBe(before);
  });

  test("never downgrades, and keeps what others have come to rely on", async () => {
    const undo = await applied(
      "relied-on",
      "package: {name: t-kept, state: latest}",
      "package: t-base",
      "group: club",
      "user: bo",
      "user: cy",
      "mount: {path: /srv/cache, source: tmpfs, type: tmpfs}",
    );
    await host.sh("apt-get install -qq t-needy; usermod -aG club old; touch ~bo/work /srv/cache/a");
    await host.sh("systemd-run --unit=cy --uid=cy --service-type=exec sleep infinity");
    const remarks = remarksOf(await undo()).join("\n");
    expect(remarks).toContain("t-kept stays, since that would be a downgrade to 1.0");
    expect(remarks).toContain("t-base stays, since it is needed by t-needy");
    expect(remarks).toContain("club stays, since the user old is in it");
    expect(remarks).toContain("/srv/cache stays, since it holds files that are only in memory");
    expect(remarks).toMatch(/^(.* )?cy stays, since process \d+ still runs as that user/m);
    expect(await statusOf(host, "t-kept")).toBe("2.0 install ok installed");

    // Each of these fails if what it removes is not there.
    await host.sh(`rm /home/bo/work /srv/cache/a; umount /srv/cache; groupdel club; rm -r /home/bo
      systemctl stop cy; rm -r /home/cy; userdel cy
      dpkg --remove t-needy t-base; apt-get install -qq --allow-downgrades t-kept=1.0`);
  });
});

test("drift lists a hand edit to each kind of thing, and the next run puts all of them right", async () => {
  const drift = async () => {
    const { stdout } = await host.tend(["drift", "drifting", "--local", "-o", "json"]);
    return JSON.parse(stdout).items.map(({ kind, id }: Record<string, string>) => `${kind} ${id}`);
  };
  const apply = () => host.apply(steps(...everything), { name: "drifting" });
  await apply();
  const wanted = await host.sh(STATE);
  expect(await drift()).toEqual([]);

  await host.sh(`apt-mark unhold t-lib; systemctl stop own; usermod -s /bin/sh old; groupadd spare
    echo '${OTHER_ED25519}' >> ~old/.ssh/authorized_keys; echo 9 > /proc/sys/net/ipv4/ip_default_ttl
    umount /srv/new/ram; hostname other; nft flush table inet wall`);
  expect((await drift()).sort()).toEqual([
    "deb t-lib",
    "group spare",
    "hostname kernel",
    "mount /srv/new/ram",
    "nftables inet wall",
    "path /home/old/.ssh/authorized_keys",
    "sysctl net/ipv4/ip_default_ttl",
    "unit own.service",
    "user old",
  ]);
  await apply();
  expect(await host.sh(STATE)).toBe(wanted);
});
