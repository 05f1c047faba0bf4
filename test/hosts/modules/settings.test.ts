import { expect, test } from "vitest";
import { freshHost, useHost } from "../support/host.ts";
import { failuresOf, steps } from "../support/steps.ts";

const host = useHost();
const SYSCTL_FILE = "/etc/sysctl.d/99-tend.conf";

const failureOf = async (...lines: string[]) =>
  (await host.apply(steps(...lines))).problem?.message;

test("the real cron runs a job with its text intact", async () => {
  const values = ["100% 'plain' $HOME", "two\nlines, \\% and \\\\ and \\"];
  await host.converge(`vars: {values: ${JSON.stringify(values)}}
steps:
- loop: [0, 1]
  cron:
    name: job-{{ item }}
    schedule: "@reboot"
    user: daemon
    env: {GREETING: ' say "50%"'}
    command: printf '%s|%s|%s' {{ values[item] }} "$GREETING" $(id -un) >/dev/shm/job-{{ item }}
- cron: {name: timed, hour: 1-5/2, minute: 7, weekday: mon-fri, command: "true"}
`);
  await host.sh("systemctl stop cron; rm -f /run/crond.reboot; systemctl start cron");
  for (const [index, value] of values.entries()) {
    const output = async () => (await host.attempt(`cat /dev/shm/job-${index}`)).stdout;
    await expect.poll(output, { timeout: 20_000 }).toBe(`${value}| say "50%"|daemon`);
  }
  expect(await host.sh("tail -1 /etc/cron.d/timed")).toBe("7 1-5/2 * * mon-fri root true\n");
  await host.sh("tail -1 /etc/cron.d/timed | crontab -n -");

  await host.converge(steps("cron: {name: timed, state: absent}"));
  expect(await host.sh("ls /etc/cron.d")).not.toContain("timed");
});

test("sysctl sets the kernel, and a file that systemd reads alike", async () => {
  await host.sh("ip link add lan.100 type veth peer name lan-peer");
  await host.write(SYSCTL_FILE, "# ours\nnet/ipv4/ip_default_ttl=9\nnet.ipv4.ip_default_ttl=8");
  await host.converge(
    steps(
      "sysctl: {name: net.ipv4.ip_default_ttl, value: 77}",
      'sysctl: {name: net.ipv4.ip_local_port_range, value: "20000   60000"}',
      "sysctl: {name: net.ipv4.conf.lan.100.arp_ignore, value: 2}",
      "sysctl: {name: net.ipv4.no_such_key, value: 1, optional: true}",
    ),
  );
  const live =
    "cd /proc/sys/net/ipv4; cat ip_default_ttl ip_local_port_range conf/lan.100/arp_ignore";
  expect(await host.sh(live)).toBe("77\n20000\t60000\n2\n");
  expect(await host.sh(`grep -c ttl ${SYSCTL_FILE}`)).toBe("1\n");

  await host.sh(`cd /proc/sys/net/ipv4; echo 64 >ip_default_ttl; echo 0 >conf/lan.100/arp_ignore
    /lib/systemd/systemd-sysctl ${SYSCTL_FILE}`);
  expect(await host.sh(live)).toBe("77\n20000\t60000\n2\n");

  await host.converge(steps("sysctl: {name: net.ipv4.ip_default_ttl, state: absent}"));
  expect(await host.sh(`cat ${SYSCTL_FILE}`)).not.toContain("ttl");
});

test("a sysctl that the kernel will not take as it is fails, and changes nothing", async () => {
  const state = `cat /proc/sys/net/ipv4/tcp_syn_retries /etc/sysctl.d/*.conf || true`;
  const before = await host.sh(state);
  const failures = await failuresOf(
    host,
    "sysctl: {name: net.ipv4.nothing, value: 1}",
    "sysctl: {name: net.ipv4.conf.all.mc_forwarding, value: 1}",
    "sysctl: {name: net.ipv4.tcp_syn_retries, value: many}",
    'sysctl: {name: net.ipv4.tcp_syn_retries, value: "0x3"}',
  );
  expect(failures).toEqual([
    "there is no kernel parameter net.ipv4.nothing",
    "net.ipv4.conf.all.mc_forwarding is read-only on this host",
    'the kernel refused "many" for net.ipv4.tcp_syn_retries (EINVAL)',
    'the kernel reads "0x3" for net.ipv4.tcp_syn_retries as "3"',
  ]);
  expect(await host.sh(state)).toBe(before);
});

test("a mount is made, remounted with its files, repaired and removed", async () => {
  const mount = (rest: string) =>
    steps(`mount: {path: "/srv/mounts/new/a b/", source: tmpfs, type: tmpfs, ${rest}}`);
  const options = () => host.sh("findmnt -no OPTIONS '/srv/mounts/new/a b'");
  const fstab = await host.sh("cat /etc/fstab");

  await host.converge(mount("options: [size=1m, noexec, nofail]"));
  expect(await options()).toMatch(/noexec.*size=1024k/);
  expect(await host.sh("findmnt --fstab -no OPTIONS '/srv/mounts/new/a b'")).toBe(
    "size=1m,noexec,nofail\n",
  );

  await host.sh("touch '/srv/mounts/new/a b/kept'");
  await host.converge(mount('options: "size=2m,nosuid"'));
  expect(await options()).toMatch(/^rw,nosuid,relatime,size=2048k/);
  await host.sh("mount -o remount,ro,suid '/srv/mounts/new/a b'");
  expect(await host.converge(mount('options: "size=2m,nosuid"'))).toMatchObject({ changed: 1 });
  expect(await options()).toMatch(/^rw,nosuid/);
  expect(await host.sh("ls '/srv/mounts/new/a b'")).toBe("kept\n");

  await host.converge(mount("state: absent"));
  expect(await host.sh("cat /etc/fstab; test ! -e /srv/mounts")).toBe(fstab);
});

test("a mount that is already as asked is left alone, and a bind can become read-only", async () => {
  await host.sh(`mkdir -p /srv/{ram,view}; mount -t tmpfs -o nodev ram /srv/ram
    mkdir /srv/ram/part; mount --bind /srv/ram/part /srv/view
    echo 'tmpfs   /srv/ram/  tmpfs nodev' >>/etc/fstab`);
  const bind = (options: string) =>
    `mount: {path: /srv/view, source: /srv/ram/part, type: none, options: [${options}], fstab: false}`;
  const adopted = await host.converge(
    steps(
      "mount: {path: /srv/ram, source: tmpfs, type: tmpfs, options: nodev}",
      bind("bind, nodev"),
    ),
  );
  expect(adopted.changed).toBe(0);

  await host.converge(steps(bind("bind, ro")));
  expect((await host.attempt("touch /srv/view/a")).stderr).toContain("Read-only");
  await host.sh("touch /srv/ram/part/a; test -e /srv/view/a");
});

test("what cannot be mounted leaves no line for the next boot", async () => {
  const step = "mount: {path: /srv/mounts/bad, source: tmpfs, type: tmpfs, options: nonsense}";
  expect(await failureOf(step)).toContain("mount exited");
  expect(await host.sh("cat /etc/fstab; ls /srv")).not.toContain("mounts");
});

test("modprobe reads a module's options and its blacklisting as they were meant", async () => {
  await host.sh(`folder=/lib/modules/$(uname -r); mkdir -p $folder; cd $folder
    echo kernel/fs/made-in.ko >modules.builtin; touch modules.order modules.builtin.modinfo; depmod`);
  await host.converge(
    steps(
      "kernelModule: {name: made-in, options: {size: 8, title: a b}}",
      "kernelModule: {name: made-up, blacklist: true}",
    ),
  );
  const rules = await host.sh(
    "modprobe --showconfig | grep made_ | sort; cat /etc/modules-load.d/tend-*",
  );
  expect(rules).toBe(
    'blacklist made_up\ninstall made_up /bin/false\noptions made_in size=8 title="a b"\n' +
      "# Managed by tend.\nmade_in\n",
  );
  expect(await host.sh("modprobe --dry-run --verbose made-up")).toContain("install /bin/false");

  expect(await failureOf("kernelModule: made-out")).toContain("there is no module made_out");
  expect(await failureOf("kernelModule: {name: made-in, state: absent}")).toContain("built into");
  await host.converge(steps("kernelModule: {name: made-in, state: absent, live: false}"));
  expect(await host.sh("ls /etc/mod*.d/tend-*")).toBe("/etc/modprobe.d/tend-made_up.conf\n");
});

test("the name, the zone and a mount hold now and after a boot", async () => {
  const own = await freshHost();
  const spec = steps(
    "hostname: web-1.example.com",
    "timezone: Asia/Tokyo",
    "mount: {path: /srv/ram, source: tmpfs, type: tmpfs, options: size=1m}",
  );
  const state = "hostname; date +%Z; cat /etc/timezone; findmnt -no FSTYPE /srv/ram";
  await own.converge(spec);
  expect(await own.sh(state)).toBe("web-1.example.com\nJST\nAsia/Tokyo\ntmpfs\n");

  await own.reboot();
  expect(await own.sh(state)).toBe("web-1.example.com\nJST\nAsia/Tokyo\ntmpfs\n");
  expect(await own.apply(spec)).toMatchObject({ status: "succeeded", changed: 0 });
  expect(await failureOf("timezone: Asia")).toBe('there is no time zone "Asia"');
});
