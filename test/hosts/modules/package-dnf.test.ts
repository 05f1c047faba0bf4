import { beforeAll, expect, test } from "vitest";
import { useHost } from "../support/host.ts";
import { publishRpms, RPM_REPOSITORY } from "../support/rpms.ts";
import { KEY, makeKey } from "../support/signing.ts";
import { failuresOf, steps } from "../support/steps.ts";

const host = useHost();

const pack = (fields: string) => `package: {manager: dnf, ${fields}}`;
const installed = async () =>
  (await host.sh("rpm -qa --qf '%{NAME}-%{EVR}\\n' 't-*' | sort")).trim().split("\n");

beforeAll(async () => {
  await makeKey(host, "key", "rsa2048");
  await makeKey(host, "stranger", "rsa2048");
  await publishRpms(host, [{ name: "t-forged" }], "stranger");
  await publishRpms(host, [
    { name: "t-app", tags: "Requires: t-lib" },
    { name: "t-lib" },
    { name: "t-late" },
    { name: "t-exim", tags: "Provides: t-smtp" },
    { name: "t-pin" },
    { name: "t-pin", version: "1.5" },
    { name: "t-pin", version: "2.0", tags: "Epoch: 1" },
  ]);
  // Debian has no package from which dnf could tell the release.
  await host.write("/etc/dnf/vars/releasever", "12\n");
  // And it ships this plugin turned on, with a repository that does not exist.
  await host.write("/etc/dnf/plugins/local.conf", "[main]\nenabled=false\n");
});

test("a repository is added with its key, and only what that key signed is installed", async () => {
  const repository = `name: test, manager: dnf, url: "file://${RPM_REPOSITORY}", keySource: key.asc`;
  const { plan } = await host.converge(
    steps(`packageRepository: {${repository}}`, pack("name: t-pin=1.0")),
    { files: { "files/key.asc": await host.sh(`cat ${KEY}`) } },
  );
  expect(plan.steps[1]?.note).toContain("an earlier step changes the repositories");
  const [forged] = await failuresOf(host, pack("name: t-forged"));
  expect(forged).toContain("GPG check FAILED");
  expect(await installed()).toEqual(["t-pin-1.0-1"]);
});

test("a list is one transaction, and a plan knows what comes and goes with it", async () => {
  const { plan } = await host.converge(steps(pack("name: [t-app, t-smtp]")));
  expect(plan.steps[0]).toMatchObject({
    diff: "install t-app 1.0-1\ninstall t-exim 1.0-1\n",
    note: "also installs t-lib 1.0-1",
  });
  const transactions = await host.sh("rpm -q --qf '%{INSTALLTID}\\n' t-app t-exim t-lib | uniq");
  expect(transactions).toMatch(/^\d+\n$/);

  const removal = await host.apply(steps(pack("name: [t-lib, t-unheard-of], state: absent")));
  expect(removal.steps[0]?.note).toBe("also removes t-app");
  expect(await installed()).toEqual(["t-exim-1.0-1", "t-pin-1.0-1"]);
});

test("a revert removes a list in any order, and brings back what was removed", async () => {
  const { run } = await host.apply(
    steps(pack("name: [t-app, t-lib]"), pack("name: t-exim, state: absent")),
  );
  expect(await installed()).toEqual(["t-app-1.0-1", "t-lib-1.0-1", "t-pin-1.0-1"]);
  await host.report(["revert", run]);
  expect(await installed()).toEqual(["t-exim-1.0-1", "t-pin-1.0-1"]);
});

test("versions are held and moved, and lowered only when that is allowed", async () => {
  await host.sh("mv /etc/dnf/plugins{,.away}");
  const [lacking] = await failuresOf(host, pack("name: t-pin, hold: true"));
  expect(lacking).toContain("no versionlock plugin");
  await host.sh("mv /etc/dnf/plugins{.away,}");

  const { steps: done } = await host.apply(
    steps(
      pack("name: t-pin, hold: true"),
      pack("name: t-pin=1.5, hold: true"),
      pack("upgrade: all"),
      pack("name: t-pin, state: latest, hold: false"),
      `${pack("name: t-pin=1.0")}, ignoreErrors: true`,
      pack("name: t-pin=1.0, allowDowngrade: true"),
    ),
  );
  expect(done).toMatchObject([
    { diff: "hold t-pin\n" },
    { diff: "upgrade t-pin 1.0-1 -> 1.5-1\n" },
    { note: "there is nothing to upgrade" },
    { diff: "upgrade t-pin 1.5-1 -> 1:2.0-1\nunhold t-pin\n" },
    { problem: { message: expect.stringContaining("would be a downgrade") } },
    { diff: "downgrade t-pin 1:2.0-1 -> 1.0-1\n" },
  ]);
});

test("upgrade takes the security fixes, or everything", async () => {
  await publishRpms(host, [{ name: "t-exim", version: "1.1", isFix: true }]);
  await host.apply(steps(pack("upgrade: security, cacheAge: 0s")));
  expect(await installed()).toEqual(["t-exim-1.1-1", "t-pin-1.0-1"]);
  await host.apply(steps(pack("upgrade: all")));
  expect(await installed()).toEqual(["t-exim-1.1-1", "t-pin-1:2.0-1"]);
});

test("a broken repository fails what needs the newest, and nothing else", async () => {
  await host.sh("rm -r /var/cache/dnf");
  const broken =
    'packageRepository: {name: a, manager: dnf, url: "file:///nowhere", unsigned: true}';
  const failures = await failuresOf(host, broken, pack("name: t-late"), pack("upgrade: all"));
  expect(failures).toEqual([undefined, undefined, expect.stringContaining("/nowhere")]);
  expect(await installed()).toContain("t-late-1.0-1");
});
