import { expect, test } from "vitest";
import { useHost } from "../support/host.ts";
import { failuresOf, steps } from "../support/steps.ts";

const host = useHost();

const ping = async (from: string, to: string) =>
  (await host.attempt(`${from} ping -c 1 -W 5 ${to}`)).status;
const changesIn = (report: { steps: { status: string; name: string }[] }) =>
  report.steps.filter(({ status }) => status === "changed").map(({ name }) => name);
const everything = () =>
  host.sh("ip -o link; ip -4 route; ip netns; iptables -S FORWARD; pgrep -c wireguard-go || true");

const LAB = [
  "bridge: {name: lab, addresses: 10.9.0.1/24, mtu: 1400, ports: unplugged}",
  "netns: {name: far, bridge: lab, addresses: 10.9.0.2/24, gateway: 10.9.0.1, mtu: 1400}",
  "route: {to: 10.20.0.0/16, via: 10.9.0.2}",
  "route: {to: 10.20.0.0/16, discard: unreachable, metric: 9}",
  "iptables: {chain: FORWARD, rule: -i lab -j ACCEPT}",
  "iptables: {chain: DOCKER-USER, rule: -i lab -j ACCEPT, optional: true}",
];

test("devices carry packets, are mended, and are pruned without a trace", async () => {
  const before = await everything();
  const inFar = "ip netns exec far";
  await host.converge(`prune: steps\n${steps(...LAB)}`);
  expect(await ping(inFar, "10.99.0.11")).toBe(0);
  expect(await host.sh("ip route get 10.20.0.1")).toContain("via 10.9.0.2 dev lab");

  // The other ends are made by hand, and differ from what the steps say of them: they have moved.
  const farKey = await host.sh("umask 77; wg genkey | tee /root/far.key | wg pubkey");
  const tunnels = [
    `wireguard: {name: safe, addresses: 10.8.0.1/24, peers: [{publicKey: "${farKey.trim()}", allowed: 10.8.0.2, endpoint: "10.9.0.2:1"}]}`,
    `vxlan: {name: plain, id: 7, addresses: 10.7.0.1/24, mtu: 1300, peers: [{address: 10.7.0.2, endpoint: "10.9.0.2:4790"}]}`,
  ];
  const whole = `prune: steps\n${steps(...LAB, ...tunnels)}`;
  const report = await host.converge(whole);
  await host.sh(`key=$(wg show safe public-key); ${inFar} sh -ec "
    wireguard-go farsafe; ip address add 10.8.0.2/24 dev farsafe; ip link set farsafe up
    wg set farsafe private-key /root/far.key peer $key allowed-ips 10.8.0.1 endpoint 10.9.0.1:51820
    ip link add farplain address 02:74:0a:07:00:02 up type vxlan id 7 dstport 4790 nolearning
    ip address add 10.7.0.2/24 dev farplain
    bridge fdb add 00:00:00:00:00:00 dev farplain dst 10.9.0.1 port 4789"`);
  expect([await ping(inFar, "10.8.0.1"), await ping("", "10.7.0.2")]).toEqual([0, 0]);
  const privateKey = (await host.sh("cat /etc/wireguard/safe.key")).trim();
  expect(JSON.stringify(report)).not.toContain(privateKey);
  expect(
    (await host.attempt(`grep -rF '${privateKey}' /var/lib/tend /var/cache/tend*`)).status,
  ).toBe(1);

  await host.sh("ip link delete lab; ip link set plain down");
  expect(changesIn(await host.converge(whole))).toEqual([
    "bridge lab",
    "netns far",
    "route 10.20.0.0/16",
    "vxlan plain",
  ]);
  expect([await ping("", "10.8.0.2"), await ping("", "10.7.0.2")]).toEqual([0, 0]);

  await host.sh(`${inFar} ip link delete farsafe`);
  expect(await host.apply("prune: steps\nsteps: []")).toMatchObject({ status: "succeeded" });
  await expect.poll(everything).toBe(before);
});

test("what cannot be done says why, and leaves nothing behind", async () => {
  const before = await everything();
  expect(
    await failuresOf(
      host,
      "bridge: {name: eth0}",
      "netns: {name: lost, bridge: nowhere}",
      "netns: {name: mine, pid: 1}",
      "netns: {name: loose, addresses: 10.9.0.2/24}",
      "route: {to: 10.99.0.0/16, discard: blackhole, reservedFor: lab}",
      "route: {to: 10.20.0.0/16, via: 10.1.1.1}",
      "wireguard: {name: safe, keyFile: /etc/hostname}",
    ),
  ).toEqual([
    "eth0 is already a device, but no bridge",
    expect.stringContaining("nowhere"),
    "process 1 is on the host's network",
    expect.stringContaining('needs a value for "bridge"'),
    "10.99.0.0/16 overlaps this host's route to 10.99.0.0/24 on eth0",
    expect.stringContaining("invalid gateway"),
    "/etc/hostname holds no WireGuard key",
  ]);
  expect(await everything()).toBe(before);
});
