import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { addressOf } from "../../cli/dev/isolated/addresses.ts";
import { ok } from "../support/cli.ts";
import { FETCH_TIMEOUT_MS, fromCondaForge } from "../support/conda.ts";
import { effort } from "../support/effort.ts";
import { book } from "../support/fleet.ts";
import { documents, manifest } from "../support/manifests.ts";
import { writeFiles } from "../support/temporary.ts";
import { debianPackages, onlyAptSource } from "./support/apt-repository.ts";
import { openCloud } from "./support/cloud.ts";
import { Servers } from "./support/servers.ts";

const servers = new Servers();
const PEERS = ["n1", "n2", "n3"];
const SSH = ["--ssh-config", "ssh_config"];
const CREATING = ["bootstrap", "--opentofu", "hosts", ...SSH];
const BOOTSTRAP = [...CREATING, "--var", "third=n3", "--repository", "/srv/infra"];
let cloud: Awaited<ReturnType<typeof openCloud>>;

const tend = (...args: string[]) => servers.launch(args).ended;
const json = async (...args: string[]) =>
  JSON.parse((await ok(tend(...args, "-o", "json"))).stdout);
const on = (name: string, script: string) =>
  servers
    .host(name)
    .sh(script)
    .then((text) => text.trim());
const onEach = (script: string, names = PEERS) =>
  Promise.all(names.map((name) => on(name, script)));
const PID = "systemctl show tend --property MainPID --value";

const resources = async () =>
  Object.fromEntries(
    (await json("get", "resources", "-n", "system")).items.map(({ metadata, status }) => [
      metadata.name,
      `${status?.phase} ${status?.health}`,
    ]),
  );
const PATIENTLY = { interval: 500, timeout: 60_000 };

/** n1 has no Node, n2 one that is too old, and n3 no login for root. */
async function prepare(name: string) {
  const noNode = "rm -f /usr/local/bin/node /usr/bin/node /bin/node";
  const oldNode = "echo 'echo v18.19.0' > /usr/local/bin/node; chmod +x /usr/local/bin/node";
  const scripts: Record<string, string> = {
    n1: noNode,
    n2: `${noNode}; ${oldNode}; useradd -m -p '*' guest`,
    n3: "useradd -m -p '*' deploy; echo 'deploy ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/deploy",
  };
  const motd = book("motd", {
    steps: [{ file: { path: "/etc/motd", content: "{{ node.name }} from git" } }],
  });
  await servers.host(name).write("/srv/infra/motd.yaml", motd);
  const dated = "GIT_AUTHOR_DATE='@1 +0000' GIT_COMMITTER_DATE='@1 +0000'";
  await on(
    name,
    `${scripts[name]}; cd /srv/infra; git init -qb main; git add .; ${dated} git -c user.name=test -c user.email=test@example.com -c commit.gpgSign=false commit -qm first`,
  );
}

beforeAll(async () => {
  const [tofu, consul, packages] = await Promise.all([
    fromCondaForge("tofu", "opentofu"),
    fromCondaForge("consul"),
    debianPackages(["rabbitmq-server"]),
  ]);
  Object.assign(servers.env, {
    PATH: `${dirname(tofu)}:${process.env["PATH"]}`,
    TF_CLI_CONFIG_FILE: "/dev/null",
  });
  servers.shares.push(
    { source: dirname(consul), target: "/run/programs", isWritable: false },
    { source: packages, target: "/run/packages", isWritable: false },
  );
  await servers.start([...PEERS, "n4"], ["n4"]);
  cloud = await openCloud(servers, prepare);
}, FETCH_TIMEOUT_MS);
afterAll(() => {
  cloud.close();
  return servers.destroy();
});

test("the hosts that OpenTofu made before it failed are in its state", async () => {
  cloud.soldOut = ["n3"];
  expect(await tend(...BOOTSTRAP)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("503"),
  });
  cloud.soldOut = [];
  expect(cloud.started.toSorted()).toEqual(["n1", "n2"]);
  const state = `${servers.config}.bootstrap/opentofu/states/system/bootstrap.tfstate`;
  expect(readFileSync(state, "utf8")).toContain('"n2"');
});

test("what cannot work is refused before any host is touched", async () => {
  const complaints = {
    "sudo asks for no password": ["n1", "guest@n2"],
    "are both at 10.99.0.11": ["n1", "twin=10.99.0.11"],
    "is not a host": ["n1", "x=-oProxyCommand=false"],
    'See that "ssh absent@n2" works': ["n1", "absent@n2"],
  };
  for (const [complaint, hosts] of Object.entries(complaints)) {
    expect((await tend("bootstrap", "--ssh", ...hosts, ...SSH)).stderr).toContain(complaint);
  }
  expect(await onEach("ls -d /opt/tend /var/lib/tend 2> /dev/null || true", ["n1", "n2"])).toEqual([
    "",
    "",
  ]);
});

test(
  "bootstrap, killed on the way, makes a cluster that converges on its repository",
  { timeout: 300_000 },
  async () => {
    for (const point of effort([/n2: joining/], [/n1: copying tend/, /n2: joining/])) {
      const { child, output, ended } = servers.launch(BOOTSTRAP);
      await expect.poll(() => output.stderr, { timeout: 120_000 }).toMatch(point);
      child.kill("SIGKILL");
      await ended;
    }
    expect((await json(...BOOTSTRAP)).nodes.map(({ name, roles }) => `${name} ${roles}`)).toEqual(
      PEERS.map((it) => `${it} control,work`),
    );
    expect((await json("status")).store.members).toMatchObject(
      PEERS.map((name) => ({ name, isLearner: false, isReachable: true })),
    );
    await expect.poll(() => onEach("cat /etc/motd")).toEqual(PEERS.map((it) => `${it} from git`));
    expect(await onEach("stat -c %F /opt/tend/node")).toEqual([
      "regular file",
      "regular file",
      "symbolic link",
    ]);
    expect((await json("node", "hosts")).items).toMatchObject(
      ["n1", "n2", "deploy@n3"].map((ssh) => ({ ssh, stage: "ready" })),
    );
    expect(statSync(servers.config).mode & 0o777).toBe(0o600);
    expect((await json("doctor")).findings.filter(({ check }) => check !== "disk")).toEqual([]);

    // As on another machine, which has only the config.
    rmSync(`${servers.config}.bootstrap`, { recursive: true });
    const pids = await onEach(PID);
    expect((await ok(tend(...BOOTSTRAP))).stderr).not.toMatch(/copying|joining|founding|back in/);
    expect(await onEach(PID)).toEqual(pids);
    expect(cloud.started.toSorted()).toEqual(PEERS);
  },
);

test("what it made is the Environment system, which no slip destroys", async () => {
  await expect.poll(resources, PATIENTLY).toEqual({
    "control-plane": "up healthy",
    ...Object.fromEntries(PEERS.map((name) => [`host-${name}`, "up healthy"])),
    opentofu: "up unknown",
  });
  expect((await tend("env", "down", "system", "-n", "system")).stderr).toContain("protected");
  expect((await tend(...CREATING, "--var", "third=n5")).stderr).toMatch(
    /would destroy terraform_data.third[^]*--allow-destroy/,
  );
});

test("the unit is notified, stops cleanly, outlives a power cut, and is restarted by its watchdog", async () => {
  const show = (property: string) => on("n2", `systemctl show tend --property ${property} --value`);
  expect((await servers.host("n2").attempt("tend daemon")).stderr).toContain(
    "another tend process is using",
  );
  const { stdout } = await ok(tend("exec", "--nodes", "n2", "--", "env"));
  expect(stdout).not.toMatch(/NOTIFY_SOCKET|WATCHDOG/);

  await on(
    "n2",
    "mkdir /etc/systemd/system/tend.service.d; printf '[Service]\\nWatchdogSec=4\\nWatchdogSignal=KILL\\n' > /etc/systemd/system/tend.service.d/quick.conf; systemctl daemon-reload; systemctl stop tend",
  );
  expect([await show("Result"), await on("n2", "pgrep -c etcd || true")]).toEqual(["success", "0"]);
  const logged = (await on("n2", "journalctl _SYSTEMD_UNIT=tend.service -o cat -n 20"))
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(logged.at(-1)).toMatchObject({ msg: "stopped", node: "n2" });
  await on("n2", "systemctl start tend");
  const fed = await show("WatchdogTimestampMonotonic");
  await expect.poll(() => show("WatchdogTimestampMonotonic")).not.toBe(fed);
  await on("n2", `rm /etc/systemd/system/tend.service.d/quick.conf; kill -STOP $(${PID})`);
  await expect
    .poll(() => on("n2", "journalctl -u tend -o cat"), { interval: 500 })
    .toContain("Watchdog timeout");
  await expect.poll(() => show("NRestarts"), { interval: 500 }).toBe("1");

  await servers.host("n2").cutPower();
  await servers.boot("n2");
  await expect
    .poll(async () => (await tend("exec", "--all", "--", "true")).status, { timeout: 60_000 })
    .toBe(0);
});

/** The present package under another release, with a line put at the start of its program. */
async function variant(release: string, line: string) {
  const folder = join(servers.folder, release);
  mkdirSync(folder);
  execFileSync("tar", ["-xzf", join(servers.folder, "packed.tar.gz"), "-C", folder]);
  execFileSync("sed", ["-i", `1a ${line}`, join(folder, "dist", "tend.cjs")]);
  writeFiles(folder, { RELEASE: release });
  execFileSync("tar", ["-cf", `${folder}.tar.gz`, "-I", "gzip -1", "-C", folder, "."]);
  return `${folder}.tar.gz`;
}

test(
  "upgrade goes one node at a time, and stops at one that has to go back",
  { timeout: 300_000 },
  async () => {
    const { release } = await json("pack", "packed.tar.gz");
    const versions = async () => (await json("status")).nodes.map(({ version }) => version);
    expect(await versions()).toEqual([release, release, release]);

    const broken = await variant(
      "0.2.0+broken",
      'if (process.argv.includes("daemon")) process.exit(1);',
    );
    const failed = await tend("upgrade", "--package", broken, "--rollback-after", "5s");
    expect(failed).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/stopped at n1: [^]*the old one is back/),
    });
    expect(await versions()).toEqual([release, release, release]);
    expect(await onEach("ls /opt/tend/releases | wc -l")).toEqual(["2", "1", "1"]);

    await ok(tend("release", "n1"));
    const sound = await variant("0.2.0+sound", "// sound");
    expect((await json("upgrade", "--package", sound)).nodes).toEqual({
      n1: "upgraded",
      n2: "upgraded",
      n3: "upgraded",
    });
    expect(
      await onEach(
        "tend --version; ls /opt/tend/releases; systemctl list-timers --no-legend 'tend-*'",
      ),
    ).toEqual(PEERS.map(() => `0.2.0+sound\n${release}\n0.2.0+sound`));
    const runs = (await json("get", "runs", "-n", "system")).items
      .map(({ status }) => [status.startedAt, status.endedAt])
      .sort();
    expect(runs.flat()).toEqual(runs.flat().sort());
    expect((await json("upgrade", "--package", sound)).nodes).toEqual({
      n1: "current",
      n2: "current",
      n3: "current",
    });
  },
);

test(
  "bootstrap goes on to Consul, RabbitMQ with the bus, and a further Environment",
  { timeout: 300_000 },
  async () => {
    await on("n1", onlyAptSource("/run/packages"));
    const steps = [{ file: { path: "/etc/shop", content: "{{ environment.name }}" } }];
    writeFiles(servers.folder, {
      "site.yaml": documents(
        manifest("Environment", "shop"),
        manifest("Resource", "web", { environment: "shop", provision: { taskBook: "web-up" } }),
        book("web-up", { mode: "manual", target: { nodes: ["n2"] }, steps }),
      ),
    });
    const extras = [
      "--with",
      "consul,rabbitmq",
      "--with-var",
      "consul.program=/run/programs/consul",
    ];
    const { environments } = await json(...BOOTSTRAP, ...extras, "-f", "site.yaml", "--up", "shop");
    expect(environments).toMatchObject([{ environment: "shop", phase: "succeeded" }]);
    expect(await on("n2", "cat /etc/shop")).toBe("shop");
    expect((await json("status")).bus).toMatchObject({ isConnected: true });
    await expect
      .poll(resources, PATIENTLY)
      .toMatchObject({ consul: "up healthy", rabbitmq: "up healthy" });
    expect((await json("get", "environment", "system", "-n", "system")).status.entrypoints).toEqual(
      [...PEERS.map((name) => `https://${addressOf(name)}:7423/`), "amqps://10.99.0.11:5671"],
    );

    // Each Resource's Run has come after its TaskBook's own, and found nothing left to do.
    for (const name of ["consul", "rabbitmq"]) {
      const { run } = (await json("get", "resource", name, "-n", "system")).status;
      const [{ nodes }] = (await json("wait", run, "-n", "system")).runs;
      expect(Object.values(nodes), name).toMatchObject(
        Object.keys(nodes).map(() => ({ changed: 0 })),
      );
    }
    const open = `ss -Hltunp | grep -E 'consul|beam|epmd' | awk '{print $5}' | sort -u`;
    expect((await on("n1", open)).split("\n")).toEqual([
      ...[5671, 8300, 8301].map((port) => `10.99.0.11:${port}`),
      ...[25672, 4369, 8500].map((port) => `127.0.0.1:${port}`),
    ]);
    const consul = "curl -s http://127.0.0.1:8500/v1";
    expect(JSON.parse(await on("n2", `${consul}/status/peers`))).toHaveLength(3);
    expect(await on("n2", `${consul}/kv/x -X PUT`)).toContain("Permission denied");
    const accounts = await on("n1", "rabbitmqctl --silent list_users");
    expect(accounts).toMatch(/^tend-bus\s+\[\]$/);
  },
);

test("node add brings a host in, and node remove takes a control peer out and clears its host", async () => {
  await json("node", "add", "--ssh", "web=n4", "--label", "role=web", ...SSH);
  expect((await json("get", "node", "web")).metadata.labels).toEqual({ role: "web" });
  await expect.poll(() => on("n4", "cat /etc/motd")).toBe("web from git");

  expect((await tend("node", "remove", "n3", "--ssh", "n2", ...SSH)).stderr).toContain(
    "n2 is the node n2",
  );
  expect(await json("node", "remove", "n3", ...SSH)).toMatchObject({ isCleared: true });
  const { nodes, store } = await json("status");
  expect([nodes.map(({ name }) => name), store.members.length]).toEqual([["n1", "n2", "web"], 2]);
  expect(Object.keys(await resources()).filter((it) => it.startsWith("host-"))).toEqual(
    ["n1", "n2", "web"].map((name) => `host-${name}`),
  );
  await expect.poll(resources, PATIENTLY).toMatchObject({ "host-web": "up healthy" });
  const traces =
    "ls -d /opt/tend /var/lib/tend/node /usr/local/bin/tend /etc/systemd/system/tend* 2> /dev/null; pgrep -l 'etcd|node'; cat /etc/motd";
  expect(await on("n3", `set +e; ${traces}`)).toBe("n3 from git");
});
