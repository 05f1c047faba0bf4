import { expect, test } from "vitest";
import { useHost } from "../support/host.ts";
import { steps } from "../support/steps.ts";

const host = useHost();

const INSTALL = "[Install]\nWantedBy=multi-user.target\n";
const SLEEPER = "[Service]\nExecStart=/bin/sleep infinity\n";

const unitStep = (name: string, content: string) =>
  `file: {path: /etc/systemd/system/${name}, content: ${JSON.stringify(content)}}`;
const service = (fields: string) => steps(`service: {${fields}}`);

async function addUnit(name: string, content: string) {
  await host.write(`/usr/local/lib/systemd/system/${name}`, content);
}

async function stateOf(unit: string) {
  const { stdout } = await host.attempt(
    `systemctl is-active ${unit} || :; systemctl is-enabled ${unit}`,
  );
  return stdout.trim().replace("\n", " ");
}

const property = async (unit: string, name: string) =>
  (await host.sh(`systemctl show --value -p ${name} ${unit}`)).trim();

test("a plan knows a unit that an earlier step writes, and the run starts it", async () => {
  const spec = steps(
    unitStep("web.service", SLEEPER + INSTALL),
    "service: {name: web, running: true, enabled: true}",
  );
  const { plan } = await host.converge(spec);
  expect(plan.steps[1]).toMatchObject({
    status: "changed",
    diff: "start web.service\nenable web.service\n",
  });
  expect(await stateOf("web")).toBe("active enabled");

  await host.converge(service("name: web, running: false"));
  expect(await stateOf("web")).toBe("inactive enabled");
  await host.sh("rm /etc/systemd/system/multi-user.target.wants/web.service");
  expect((await host.apply(service("name: web, enabled: true"))).changed).toBe(1);
  expect(await stateOf("web")).toBe("inactive enabled");
});

test("a restart takes up a first drop-in, and a file that hides a package's", async () => {
  await addUnit("tuned.service", SLEEPER);
  await host.sh("systemctl start tuned");
  const restart = "service: {name: tuned, action: restart}";
  const folder = "directory: {path: /etc/systemd/system/tuned.service.d}";
  await host.apply(
    steps(folder, unitStep("tuned.service.d/a.conf", "[Service]\nEnvironment=A=1\n"), restart),
  );
  const environment = async () =>
    host.sh(`cat /proc/${await property("tuned", "MainPID")}/environ`);
  expect(await environment()).toContain("A=1");
  await host.apply(steps(unitStep("tuned.service", `${SLEEPER}Environment=B=2\n`), restart));
  expect(await environment()).toContain("B=2");
});

test("systemd is reloaded when asked, and not for a restart that needs none", async () => {
  await addUnit("calm.service", SLEEPER);
  const loadedAt = () => property("", "UnitsLoadTimestampMonotonic");
  const first = await loadedAt();
  await host.apply(service("action: daemonReload"));
  const second = await loadedAt();
  expect(second).not.toBe(first);
  expect((await host.apply(service("name: calm, action: restart"))).changed).toBe(1);
  expect(await loadedAt()).toBe(second);
});

test("reload signals a unit that runs, and leaves one that is stopped", async () => {
  await addUnit("soft.service", `${SLEEPER}ExecReload=/bin/touch /run/reloaded\n`);
  const reload = service("name: soft, action: reload");
  expect((await host.apply(reload)).steps[0]?.status).toBe("unchanged");
  expect(await stateOf("soft")).toBe("inactive static");
  await host.sh("systemctl start soft");
  expect((await host.apply(reload)).changed).toBe(1);
  expect(await host.sh("ls /run/reloaded")).toBe("/run/reloaded\n");
});

test("a mask blocks a start, and lifting it leaves the unit enabled", async () => {
  await addUnit("shy.service", SLEEPER + INSTALL);
  await host.sh("systemctl enable --now shy");
  await host.converge(service("name: shy, running: false, masked: true"));
  expect(await stateOf("shy")).toBe("inactive masked");
  const refused = await host.apply(service("name: shy, running: true"));
  expect(refused.steps[0]?.problem?.message).toBe("shy.service is masked");
  await host.converge(service("name: shy, running: true, masked: false"));
  expect(await stateOf("shy")).toBe("active enabled");
});

test("aliases, instances, static units, sockets and timers converge", async () => {
  await addUnit("real.service", `${SLEEPER}${INSTALL}Alias=other.service\n`);
  await addUnit("many@.service", SLEEPER + INSTALL);
  await addUnit("fixed.service", SLEEPER);
  await addUnit("door.service", SLEEPER);
  await addUnit("door.socket", `[Socket]\nListenStream=/run/door\n${INSTALL}`);
  await addUnit("door.timer", `[Timer]\nOnActiveSec=1d\n${INSTALL}`);
  await host.sh("systemctl enable real");
  const units = ["other", "many@one", "fixed", "door.socket", "door.timer"];
  const all = (value: boolean) =>
    steps(...units.map((name) => `service: {name: ${name}, running: ${value}, enabled: ${value}}`));
  const states = () => Promise.all(units.with(0, "real").map(stateOf));

  const report = await host.converge(all(true));
  expect(report.steps[2]?.note).toContain("no [Install] section");
  expect(await states()).toEqual(Array(5).fill("active enabled").with(2, "active static"));
  await host.converge(all(false));
  expect(await states()).toEqual(Array(5).fill("inactive disabled").with(2, "inactive static"));
});

test.each(["simple", "notify"])("a %s unit that fails gives its last words", async (type) => {
  const content = `[Service]\nType=${type}\nExecStart=/bin/sh -c "echo port is taken; sleep .02; exit 3"\n${INSTALL}`;
  await addUnit(`bad-${type}.service`, content);
  const report = await host.apply(service(`name: bad-${type}, running: true, enabled: true`));
  expect(report.steps[0]?.problem?.message).toMatch(/did not start.*\nport is taken\n/s);
  expect(await stateOf(`bad-${type}`)).toBe("failed disabled");
});

test("a unit that is starting or restarting is left to it, and can be stopped", async () => {
  await addUnit("slow.service", `${SLEEPER}Type=notify\n`);
  await addUnit("loop.service", "[Service]\nExecStart=/bin/false\nRestart=always\nRestartSec=1h\n");
  await host.sh("systemctl start --no-block slow loop");
  await expect.poll(() => property("loop", "SubState")).toBe("auto-restart");
  const both = (running: boolean) =>
    steps(...["slow", "loop"].map((name) => `service: {name: ${name}, running: ${running}}`));
  const report = await host.apply(both(true));
  expect(report).toMatchObject({ status: "succeeded", unchanged: 2 });
  expect(report.steps[1]?.note).toContain("systemd is restarting it");
  expect((await host.converge(both(false))).changed).toBe(2);
});

test("a unit that does not exist is stopped already, and cannot be started", async () => {
  const report = await host.converge(service("name: nothing, running: false, enabled: false"));
  expect(report.unchanged).toBe(1);
  const plan = await host.plan(service("name: nothing, running: true"));
  expect(plan.steps[0]?.problem?.message).toBe("there is no unit nothing.service");
});

test("a one-shot service is run by a restart, and never kept running", async () => {
  await addUnit("once.service", "[Service]\nType=oneshot\nExecStart=/bin/touch /run/once\n");
  const refused = await host.apply(service("name: once, running: true"));
  expect(refused.steps[0]?.problem?.message).toContain("cannot be kept running");
  expect((await host.apply(service("name: once, action: restart"))).status).toBe("succeeded");
  expect(await host.sh("ls /run/once")).toBe("/run/once\n");
});

test("services lists them, but not in a plan that would change the list", async () => {
  await addUnit("listed.service", SLEEPER);
  const spec = steps(
    "service: {name: listed, running: true}",
    "services: {}, register: found",
    `log: "{{ found.services['listed.service'].state }}"`,
  );
  const report = await host.converge(spec);
  expect(report.plan.steps[1]?.status).toBe("unknown");
  expect(report.steps[2]?.log).toBe("running");
});

test("a unit that is to be absent is stopped and disabled", async () => {
  await addUnit("leaving.service", SLEEPER + INSTALL);
  await host.converge(service("name: leaving, state: present, running: true, enabled: true"));
  await host.converge(service("name: leaving, state: absent"));
  expect(await stateOf("leaving")).toBe("inactive disabled");
});

test("serviceStatus tells a unit that runs from one that keeps crashing, and starts none", async () => {
  await addUnit("steady.service", SLEEPER + INSTALL);
  await addUnit(
    "crashing.service",
    "[Service]\nExecStart=/bin/false\nRestart=always\nRestartSec=1h\n",
  );
  const verdict = async (fields: string) =>
    (await host.apply(steps(`serviceStatus: ${fields}`))).problem?.message ?? "passes";

  expect(await verdict("steady")).toBe("steady.service is inactive (dead)");
  expect(await verdict("{name: steady, running: false}")).toBe("passes");
  await host.sh("systemctl start steady crashing");
  expect(await verdict("steady")).toBe("passes");
  expect(await verdict("{name: steady, enabled: true}")).toBe("steady.service is not enabled");
  await expect
    .poll(() => verdict("crashing"))
    .toBe("crashing.service is activating (auto-restart)");
  expect(await verdict("missing")).toBe("there is no unit missing.service");
});
