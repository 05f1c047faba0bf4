import { beforeAll, expect, test } from "vitest";
import { makeKey, publish, statusOf, useOnly } from "../support/debs.ts";
import { EXCHANGE, useHost } from "../support/host.ts";

const host = useHost();

const steps = (...all: string[]) => `steps:\n${all.map((step) => `- ${step}`).join("\n")}`;
const pack = (fields: string) => steps(`package: {${fields}}`);
const status = (name: string) => statusOf(host, name);
const installed = (version: string) => `${version} install ok installed`;
const failureOf = async (spec: string) => (await host.apply(spec)).steps.at(-1)?.problem?.message;
const versions = (name: string, ...all: string[]) => all.map((version) => ({ name, version }));

const settings = (content: string) => ({
  "etc/t.conf": content,
  "DEBIAN/conffiles": "/etc/t.conf\n",
});
const UNIT = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n";

beforeAll(async () => {
  await makeKey(host);
  await publish(host, "main", [
    { name: "t-daemon", files: { "lib/systemd/system/t-daemon.service": UNIT } },
    { name: "t-app", control: "Depends: t-lib\nRecommends: t-extra" },
    ...["t-lib", "t-extra", "t-c++", "t-wait", "t-late"].map((name) => ({ name })),
    ...versions("t-pin", "1.0-1", "1.5-1", "1:2.0-1"),
    { name: "t-conf", files: settings("one\n") },
    { name: "t-conf", version: "2.0", files: settings("two\n") },
    { name: "t-exim", control: "Provides: t-mail, t-smtp" },
    { name: "t-postfix", control: "Provides: t-mail" },
    { name: "t-multi", architecture: "mips", control: "Multi-Arch: same" },
    { name: "t-picky", files: { "DEBIAN/postinst": "#!/bin/sh\ncat /run/consent\n" } },
  ]);
  await publish(host, "security", []);
  await useOnly(host, "main", "security");
});

test("with no lists a plan cannot tell, and the run fetches them", async () => {
  const report = await host.converge(pack("name: t-c++"));
  expect(report.plan.steps[0]).toMatchObject({
    status: "unknown",
    note: "the host has no package lists, and a plan does not refresh the lists",
  });
  expect(await status("t-c++")).toBe(installed("1.0"));
});

test("a plan shows an installation and the start of its service as pending", async () => {
  const report = await host.converge(
    steps("package: {name: t-daemon}", "service: {name: t-daemon, running: true, enabled: true}"),
  );
  expect(report.plan.steps).toMatchObject([
    { status: "changed", diff: "install t-daemon 1.0\n" },
    { status: "unknown", note: expect.stringContaining("depends on the package t-daemon") },
  ]);
  expect(await host.sh("systemctl is-active t-daemon")).toBe("active\n");
});

test("a list is one transaction, and a plan knows what comes with it", async () => {
  const transactions = async () =>
    Number(await host.sh("grep -c ^Start-Date /var/log/apt/history.log"));
  const before = await transactions();
  const report = await host.converge(
    steps(
      "package: {name: [t-app, t-c++, t-postfix], recommends: false}",
      "package: {name: t-lib}",
    ),
  );
  expect(report.plan.steps).toMatchObject([
    { diff: "install t-app 1.0\ninstall t-postfix 1.0\n", note: "also installs t-lib 1.0" },
    { status: "unchanged" },
  ]);
  expect(await transactions()).toBe(before + 1);
  expect(await status("t-extra")).not.toContain("ok installed");

  const removal = await host.converge(
    pack("name: [t-lib, t-postfix, t-unheard-of], state: absent"),
  );
  expect(removal.plan.steps[0]?.note).toBe("also removes t-app");
  expect(await status("t-app")).toBe("");
});

test("a run that has nothing to do starts no package tool", async () => {
  const spec = steps(
    "package: {name: [bash, 'dpkg=1.*']}",
    "package: {name: t-lib, state: absent}",
  );
  const tools = "/usr/bin/{apt-get,apt-cache,dpkg,dpkg-query}";
  const script = `for tool in ${tools}; do mount --bind /bin/false $tool; done; tend apply --local -o json -f "$0"`;
  const { stdout } = await host.run([
    "unshare",
    "--mount",
    "bash",
    "-ec",
    script,
    host.taskBook(spec),
  ]);
  expect(JSON.parse(stdout).runs[0].nodes.local).toMatchObject({
    status: "succeeded",
    unchanged: 2,
  });
});

test("versions are pinned, held, and lowered only when that is allowed", async () => {
  await host.converge(pack("name: t-pin, version: '1.*', hold: true"));
  expect(await status("t-pin")).toBe("1.5-1 hold ok installed");
  expect((await host.apply(pack("name: t-pin, state: latest"))).unchanged).toBe(1);
  expect(await failureOf(pack("name: t-pin=2.0"))).toBe("t-pin is held at 1.5-1");

  await host.apply(pack("name: t-pin=2.0, hold: true"));
  expect(await status("t-pin")).toBe("1:2.0-1 hold ok installed");
  expect(await failureOf(pack("name: t-pin=1.0, hold: false"))).toContain("would be a downgrade");
  const lowered = await host.apply(pack("name: t-pin=1.0, hold: false, allowDowngrade: true"));
  expect(lowered.steps[0]?.diff).toBe("downgrade t-pin 1:2.0-1 -> 1.0-1\nunhold t-pin\n");
  expect(await status("t-pin")).toBe(installed("1.0-1"));
  await host.sh("dpkg --purge t-pin");
});

test("an upgrade keeps edited settings, a removal too, and a purge does not", async () => {
  await host.sh("apt-get install -qq t-conf=1.0; echo mine > /etc/t.conf");
  const report = await host.converge(pack("name: t-conf, state: latest"));
  expect(report.plan.steps[0]?.diff).toBe("upgrade t-conf 1.0 -> 2.0\n");
  await host.apply(pack("name: t-conf, state: absent"));
  expect(await host.sh("cat /etc/t.conf")).toBe("mine\n");
  await host.converge(pack("name: t-conf, state: absent, purge: true"));
  expect((await host.attempt("test -e /etc/t.conf")).status).toBe(1);
});

test("a virtual name stands for its only provider, or the installed one", async () => {
  expect(await failureOf(pack("name: t-mail"))).toContain("which t-exim, t-postfix provide");
  expect((await host.converge(pack("name: t-smtp"))).steps[0]?.diff).toBe("install t-exim 1.0\n");
  expect((await host.apply(pack("name: t-mail"))).unchanged).toBe(1);
});

test("a name may carry an architecture, and is never a pattern", async () => {
  const native = (await host.sh("dpkg --add-architecture mips; dpkg --print-architecture")).trim();
  const report = await host.converge(pack(`name: [t-multi:mips, bash:${native}]`));
  expect(report.steps[0]?.diff).toBe("install t-multi:mips 1.0\n");
  expect(await failureOf(pack("name: [t-l.b, t-pin=7]"))).toBe(
    "no repository has a package t-l.b; no repository has t-pin 7 (there is 1:2.0-1, 1.5-1, 1.0-1)",
  );
});

test("a package whose script failed is finished by a later run", async () => {
  expect(await failureOf(pack("name: t-picky"))).toContain("/run/consent: No such file");
  expect(await status("t-picky")).toBe("1.0 install ok half-configured");
  await host.sh("touch /run/consent");
  const report = await host.converge(pack("name: t-picky"));
  expect(report.steps[0]?.diff).toBe("finish installing t-picky 1.0\n");
});

test("what a killed dpkg left undone is finished", async () => {
  const postinst = "#!/bin/sh\n[ -e /run/killed ] || { touch /run/killed; kill -9 $PPID; }\n";
  await publish(host, "main", [{ name: "t-killer", files: { "DEBIAN/postinst": postinst } }]);
  await host.attempt(`dpkg --install ${EXCHANGE}/main/t-killer_1.0_all.deb`);
  const report = await host.apply(pack("name: t-late"));
  expect(report.steps[0]?.note).toContain("dpkg had been interrupted");
  expect([await status("t-late"), await status("t-killer")]).toEqual(
    Array(2).fill(installed("1.0")),
  );
});

test("a file on the host is installed with what it needs", async () => {
  await publish(host, "loose", [{ name: "t-loose", control: "Depends: t-lib" }]);
  const report = await host.converge(pack(`name: ${EXCHANGE}/loose/t-loose_1.0_all.deb`));
  expect(report.steps[0]).toMatchObject({
    diff: "install t-loose 1.0\n",
    note: "also installs t-lib 1.0",
  });
});

test("lists are refreshed for a name that they lack, a file that is gone, or their age", async () => {
  await publish(host, "main", [{ name: "t-new" }, { name: "t-moved" }]);
  expect((await host.converge(pack("name: t-new"))).plan.unknown).toBe(1);

  await host.sh(`rm ${EXCHANGE}/main/t-moved_*`);
  await publish(host, "main", [...versions("t-new", "1.1"), ...versions("t-moved", "1.1")]);
  expect((await host.apply(pack("name: t-new, state: latest"))).unchanged).toBe(1);
  expect((await host.apply(pack("name: t-moved"))).steps[0]?.note).toContain("1.1 takes its place");

  await publish(host, "main", versions("t-new", "1.2"));
  const report = await host.converge(pack("name: t-new, state: latest, cacheAge: 0s"));
  expect(report.plan.steps[0]?.note).toContain('older than "cacheAge"');
  expect(await status("t-new")).toBe(installed("1.2"));
});

test("upgrade takes the security fixes, or everything", async () => {
  await publish(host, "security", versions("t-new", "1.3"));
  await publish(host, "main", versions("t-moved", "1.3"));
  await host.sh("apt-get update -qq");
  const security = await host.converge(pack("upgrade: security"));
  expect(security.plan.steps[0]?.note).toContain("installs t-new 1.3");
  expect([await status("t-new"), await status("t-moved")]).toEqual([
    installed("1.3"),
    installed("1.1"),
  ]);

  const all = await host.apply(
    steps(
      "{package: {upgrade: all}, register: done}",
      "{packages: {}, register: found}",
      `log: "{{ done.upgraded }} {{ found.packages['t-moved'][0].version }}"`,
    ),
  );
  expect(all.steps[2]?.log).toBe("{'t-moved': '1.3'} 1.3");
});

/** After SIGUSR1, it lets go of the lock once others have come for it twice in vain. */
const HOLD_LOCK = `
import ctypes, fcntl, os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
lock = open(sys.argv[1], "a")
fcntl.lockf(lock, fcntl.LOCK_EX)
with open("/run/holder", "w") as file: file.write(str(os.getpid()))
signal.sigwait([signal.SIGUSR1])
libc, IN_CLOSE_WRITE = ctypes.CDLL(None), 8
events = libc.inotify_init()
libc.inotify_add_watch(events, sys.argv[1].encode(), IN_CLOSE_WRITE)
for _ in range(2): os.read(events, 4096)`;

test.each([
  ["/var/lib/dpkg/lock-frontend", "name: t-wait"],
  ["/var/lib/dpkg/lock", "name: t-wait, hold: true"],
  ["/var/lib/apt/lists/lock", "name: t-new, state: latest, cacheAge: 0s"],
])("it waits for whoever holds %s, and names them", async (lock, fields) => {
  await host.sh("rm -f /run/holder");
  const holder = host.run(["python3", "-c", HOLD_LOCK, lock]);
  await expect.poll(async () => (await host.attempt("cat /run/holder")).stdout).not.toBe("");
  const name = `process ${await host.sh("cat /run/holder")} (python3)`;
  const inode = await host.sh(`stat -c %i ${lock}`);

  const late = await host.apply(steps(`{package: {${fields}}, timeout: 4s}`));
  expect(late.steps[0]?.problem).toMatchObject({
    code: "Timeout",
    message: expect.stringContaining(name),
  });

  await host.sh("kill -USR1 $(cat /run/holder)");
  const report = await host.apply(pack(fields));
  expect(report.status).toBe("succeeded");
  expect(report.steps[0]?.note).toContain(`waited for ${name}`);
  expect(await host.sh(`stat -c %i ${lock}`)).toBe(inode);
  await holder;
});

test("a broken repository fails what needs the newest, and nothing else", async () => {
  await host.sh(`echo 'deb [trusted=yes] file:/nowhere ./' > /etc/apt/sources.list.d/gone.list`);
  const report = await host.apply(pack("name: t-extra"));
  expect(report.steps[0]).toMatchObject({
    status: "changed",
    note: "some package lists could not be refreshed",
  });
  expect(await failureOf(pack("name: t-extra, state: latest"))).toContain("/nowhere");
});
