import { beforeAll, describe, expect, test } from "vitest";
import { offerPackages } from "../support/apt-repository.ts";
import { useHost } from "../support/host.ts";
import { caller, listenOn } from "../support/ports.ts";
import { including, makeKey, PACKAGES, ssh } from "./support.ts";

const host = useHost();
const keys = { ops: "", dev: "" };
const SETTINGS = "/etc/ssh/sshd_config.d/00-tend.conf";

beforeAll(async () => {
  await offerPackages(host, PACKAGES);
  keys.ops = await makeKey(host, "ops");
  keys.dev = await makeKey(host, "dev");
});

const login = (key: string, user: string, command = "id -un") =>
  ssh(host, key, `${user}@127.0.0.1`, command);

describe("tend/users and tend/ssh", () => {
  const people = () => [
    { name: "ops.team", ssh_keys: [keys.ops], sudo: true, groups: ["adm"] },
    { name: "dev", ssh_keys: [keys.dev] },
  ];

  test("let people in by key, and only by key", async () => {
    const steps = [
      { include: "tend/users", vars: { users: people() } },
      { include: "tend/ssh", vars: { admin: "ops.team" } },
    ];
    await host.converge(`steps: ${JSON.stringify(steps)}`);

    expect((await login("ops", "ops.team", "id -Gn; sudo -n id -un")).stdout).toBe(
      "ops.team adm\nroot\n",
    );
    expect(await login("dev", "dev", "id -un; sudo -n true")).toMatchObject({
      stdout: "dev\n",
      status: 1,
    });
    await expect
      .poll(async () => (await login("dev", "ops.team")).stderr)
      .toContain("Permission denied (publickey).");
  });

  test("allow_users shuts others out, and never the admin", async () => {
    await host.converge(including("ssh", { admin: "ops.team", allow_users: ["backup"] }));
    await expect.poll(async () => (await login("dev", "dev")).stderr).toContain("denied");
    expect((await login("ops", "ops.team")).stdout).toBe("ops.team\n");
  });

  test.each([
    ["does not exist", "true", "no such user"],
    ["has no key file", "useradd -m new", "is missing"],
    [
      "has only a key that is tied to a command",
      `mkdir ~new/.ssh; echo "command=\\"echo no\\" $(cat /root/dev.pub)" > ~new/.ssh/authorized_keys`,
      "no key that opens a shell",
    ],
    [
      "has keys that sshd would not trust",
      "cp /root/dev.pub ~new/.ssh/authorized_keys; chmod 777 ~new/.ssh",
      "others could change it",
    ],
    ["has no shell", "chmod 755 ~new/.ssh; usermod -s /usr/sbin/nologin new", "no login shell"],
  ])("nothing changes for an admin who %s", async (_, preparation, reason) => {
    await host.sh(preparation);
    const report = await host.apply(including("ssh", { admin: "new", allow_users: ["new"] }));
    expect(report).toMatchObject({ status: "failed", changed: 0 });
    expect(report.problem?.message).toContain(reason);
  });

  test.each([
    ["sshd rejects", "$a Nonsense yes", "Bad configuration option"],
    ["would have no effect", "/^Include/d", "must start with"],
  ])("settings that %s are not kept", async (_, edit, reason) => {
    const before = await host.sh(`sed -i.good '${edit}' /etc/ssh/sshd_config; cat ${SETTINGS}`);
    const report = await host.apply(including("ssh", { admin: "ops.team" }));
    await host.sh("mv /etc/ssh/sshd_config.good /etc/ssh/sshd_config");
    expect(report.problem?.message).toContain(reason);
    expect(await host.sh(`cat ${SETTINGS}`)).toBe(before);
    expect((await login("ops", "ops.team")).status).toBe(0);
  });

  test("a key, sudo and a whole account can be taken away", async () => {
    // A user's systemd outlives the last login by ten seconds, and userdel refuses until it has gone.
    await host.attempt("loginctl terminate-user dev");
    await expect.poll(async () => (await host.attempt("pgrep -u dev")).status).toBe(1);
    const users = [
      { name: "ops.team", ssh_keys: [keys.dev] },
      { name: "dev", state: "absent" },
    ];
    await host.converge(including("users", { users }));
    expect((await login("ops", "ops.team")).status).toBe(255);
    expect((await login("dev", "ops.team", "sudo -n true")).status).toBe(1);
    expect((await host.attempt("id dev")).status).toBe(1);

    await host.converge(including("users", { users: [{ name: "ops.team", ssh_keys: [] }] }));
    expect((await login("dev", "ops.team")).status).toBe(255);
  });
});

describe("tend/firewall", () => {
  const outside = caller(host, "nsenter", "--net=/run/netns/outside");

  beforeAll(async () => {
    await host.sh(`
      ip netns add outside
      ip link add inward up type veth peer name outward netns outside
      ip address add 10.98.0.1/24 dev inward
      nsenter --net=/run/netns/outside sh -ec 'ip link set outward up
        ip address add 10.98.0.2/24 dev outward'
      echo 'Port 2222' > /etc/ssh/sshd_config.d/port.conf
      systemctl restart ssh`);
    for (const port of [7422, 7426, 8001, 9000]) await listenOn(host, port);
  });

  test("blocks all but what is listed, tend's ports, and SSH wherever it is", async () => {
    expect(await outside.reaches("10.98.0.1", 9000)).toBe(true);
    await host.converge(including("firewall", { tcp_ports: ["8000-8009"], udp_ports: [53] }));
    for (const port of [2222, 7422, 7426, 8001]) {
      expect(await outside.reaches("10.98.0.1", port), `port ${port}`).toBe(true);
    }
    expect(await outside.misses("10.98.0.1", 9000)).toBe(true);
    expect(await caller(host).reaches("127.0.0.1", 9000)).toBe(true);
    expect(await host.sh("nft list table inet tend_firewall")).toContain(
      "udp dport { 7420, 7425 }",
    );
  });

  test("lets trusted addresses through, and finds SSH's port while it is stopped", async () => {
    await host.sh("systemctl stop ssh");
    const trusted = ["10.98.0.0/24", "fd00::/8"];
    await host.converge(including("firewall", { trusted, tend_port: 0 }));
    expect(await outside.reaches("10.98.0.1", 9000)).toBe(true);
    const rules = await host.sh("nft list table inet tend_firewall");
    expect(rules).toContain("tcp dport { 22, 2222 } accept");
    expect(rules).not.toContain("7420");
  });
});
