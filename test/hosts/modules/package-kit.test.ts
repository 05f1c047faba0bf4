import { beforeAll, expect, test } from "vitest";
import { publish, statusOf, useOnly } from "../support/debs.ts";
import { EXCHANGE, useHost } from "../support/host.ts";
import { makeKey } from "../support/signing.ts";
import { failuresOf, steps } from "../support/steps.ts";

const host = useHost();

const pack = (fields: string) => `package: {manager: packageKit, ${fields}}`;
const versions = (...names: string[]) =>
  Promise.all(names.map(async (name) => (await statusOf(host, name)).split(" ")[0]));

beforeAll(async () => {
  await makeKey(host);
  await publish(host, "main", [
    { name: "t-app", control: "Depends: t-lib" },
    { name: "t-app-2", version: "1:2.0-1" },
    { name: "t-lib" },
  ]);
  await publish(host, "security", []);
  await publish(host, "loose", [{ name: "t-loose" }]);
  await useOnly(host, "main", "security");
});

test("a list is installed in one transaction of PackageKit's, which a plan does not ask", async () => {
  const { plan, steps: done } = await host.converge(steps(pack("name: [t-app, t-app-2]")));
  expect(plan.steps[0]?.status).toBe("unknown");
  expect(done[0]?.diff).toBe("install t-app 1.0\ninstall t-app-2 1:2.0-1\n");
  expect(await versions("t-app", "t-app-2", "t-lib")).toEqual(["1.0", "1:2.0-1", "1.0"]);
  expect(await host.sh("grep -c 'packagekit.*install-packages' /var/log/apt/history.log")).toBe(
    "1\n",
  );
});

test("a file is installed, and a name or a version that is not offered is refused", async () => {
  const file = pack(`name: ${EXCHANGE}/loose/t-loose_1.0_all.deb`);
  expect(await failuresOf(host, file, pack("name: [t-nothing, t-lib=7]"))).toEqual([
    undefined,
    "no repository has a package t-nothing; no repository has t-lib 7 (there is 1.0)",
  ]);
  expect(await versions("t-loose")).toEqual(["1.0"]);
});

test("latest upgrades one package, and upgrade the security fixes or everything", async () => {
  await publish(host, "security", [{ name: "t-app-2", version: "1:2.1-1" }]);
  await publish(host, "main", [
    { name: "t-app", version: "1.1", control: "Depends: t-lib" },
    { name: "t-lib", version: "1.1" },
  ]);
  await host.apply(
    steps(pack("upgrade: security, cacheAge: 0s"), pack("name: t-app, state: latest")),
  );
  expect(await versions("t-app", "t-app-2", "t-lib")).toEqual(["1.1", "1:2.1-1", "1.0"]);
  await host.apply(steps(pack("upgrade: all")));
  expect(await versions("t-lib")).toEqual(["1.1"]);
});

test("a plan names what a removal takes with it", async () => {
  const { plan } = await host.converge(steps(pack("name: t-lib, state: absent")));
  expect(plan.steps[0]).toMatchObject({ diff: "remove t-lib 1.1\n", note: "also removes t-app" });
  expect(await versions("t-app", "t-lib")).toEqual(["", ""]);
});
