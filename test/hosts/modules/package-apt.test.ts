import { beforeAll, expect, onTestFinished, test } from "vitest";
import { publish, statusOf, useOnly } from "../support/debs.ts";
import { EXCHANGE, useHost } from "../support/host.ts";
import { makeKey } from "../support/signing.ts";
import { steps } from "../support/steps.ts";

const host = useHost();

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
    {
      name: "t-daemon",
      files: { "lib/systemd/system/t-daemon.service": UNIT, "etc/t-daemon.conf": "" },
    },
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
  const { plan } = await host.converge(
    steps(
      "package: t-c++",
      "service: {name: t-c, running: false}",
      "service: {name: t-d, running: false}",
    ),
  );
  const reason = "that depends on packages that a plan does not install";
  expect(plan.steps.map(({ status, note }) => `${status}: ${note}`)).toEqual([
    "unknown: the host has no package lists, and a plan does not refresh the lists",
    `unknown: there is no unit t-c.service yet; ${reason}`,
    `unknown: there is no unit t-d.service yet; ${reason}`,
  ]);
  expect(await status("t-c++")).toBe(installed("1.0"));
});

test("a dry run of installing, then starting, on a bare host fails nothing and writes nothing", async () => {
  const { plan } = await host.converge(
    steps(
      "directory: {path: /etc/t-daemon}",
      "file: {path: /etc/t-daemon/main.conf, content: user=root, onlyIfMissing: true}",
      "line: {path: /etc/t-daemon/main.conf, match: ^user=, line: user=daemon}",
      "package: {name: t-daemon}",
      "line: {path: /etc/t-daemon.conf, line: quiet}",
      "service: {name: t-daemon, running: true, enabled: true}",
    ),
  );
  const pending = {
    status: "unknown",
    note: expect.stringContaining("depends on the package t-daemon, which a plan does not install"),
  };
  expect(plan.steps).toMatchObject([
    { status: "changed" },
    { status: "changed" },
    { status: "changed", diff: expect.stringContaining("+user=daemon") },
    { status: "changed", diff: "install t-daemon 1.0\n" },
    pending,
    pending,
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

  await host.sh("apt-mark hold t-pin");
  expect(await failureOf(pack("name: t-pin, state: absent"))).toBe("t-pin is held at 1.0-1");
  await host.apply(pack("name: t-pin, state: absent, hold: false"));
  expect(await status("t-pin")).toBe("");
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
      "package: {upgrade: all}, register: done",
      "packages: {}, register: found",
      `log: "{{ done.upgraded }} {{ found.packages['t-moved'][0].version }}"`,
    ),
  );
  expect(all.steps[2]?.log).toBe("{'t-moved': '1.3'} 1.3");
});

/** Prints its id once it has the lock. */
const HOLD_LOCK = `
import fcntl, os, signal, sys
lock = open(sys.argv[1], "a")
fcntl.lockf(lock, fcntl.LOCK_EX)
print(os.getpid(), flush=True)
signal.pause()`;

async function holdLock(path: string) {
  const { output, ended } = host.launch(["python3", "-c", HOLD_LOCK, path]);
  await expect.poll(() => output.stdout).toContain("\n");
  const pid = output.stdout.trim();
  const release = () => Promise.all([host.run(["kill", pid]), ended]);
  onTestFinished(async () => void (await release()));
  return { name: `process ${pid} (python3)`, release };
}

test.each([
  ["/var/lib/dpkg/lock-frontend", "name: t-wait"],
  ["/var/lib/dpkg/lock", "name: t-wait, hold: true"],
  ["/var/lib/apt/lists/lock", "name: t-new, state: latest, cacheAge: 0s"],
])(
  "while another process holds %s, it waits, says for whom, and deletes no lock",
  async (lock, fields) => {
    const holder = await holdLock(lock);
    const inode = await host.sh(`stat -c %i ${lock}`);
    const { output, ended } = host.launchOnTerminal(
      `tend apply --local -v -f ${host.taskBook(pack(fields))}`,
    );
    await expect.poll(() => output.stdout).toContain(`waiting for ${holder.name}`);
    await holder.release();
    expect(await ended).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`waited for ${holder.name}`),
    });
    expect(await host.sh(`stat -c %i ${lock}`)).toBe(inode);
  },
);

test("a lock that outlasts the step's time limit fails it, with the holder's name", async () => {
  const holder = await holdLock("/var/lib/dpkg/lock-frontend");
  const late = await host.apply(steps("package: {name: t-wait, hold: false}, timeout: 3s"));
  expect(late.steps[0]?.problem).toMatchObject({
    code: "Timeout",
    message: expect.stringContaining(holder.name),
  });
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
