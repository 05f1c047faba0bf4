// One cluster goes through all of these in order.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { ok, ROOT } from "../../support/cli.ts";
import { manifest } from "../../support/manifests.ts";
import { useIsolatedCluster } from "../support/cluster.ts";
import { Workshop } from "./support.ts";

const NODES = ["n1", "n2", "n3"];
const EXAMPLE = join(ROOT, "examples", "network");
const [IN_TURN, CLOSEST] = ["10.30.0.1", "10.30.0.2"];
const ALL_THREE = { web1: 1, web2: 1, web3: 1 };

const cluster = useIsolatedCluster();
const shop = new Workshop(cluster);
const at = shop.at.bind(shop);

const pins = (number: number) => [
  { IpType: "RR", Address: IN_TURN },
  { IpType: "Closest", Address: CLOSEST },
  { IpType: "InstanceNumber", Address: `10.30.1.${number}` },
];
const curl = (place: string, address: string) => at(place, `curl -s -m 2 ${address}`);
const pings = async (place: string, address: string, flags = "") =>
  (await shop.launch(place, `ping -c 1 -W 1 ${flags} ${address}`).ended).status === 0;
const onEach = <Result>(ask: (node: string) => Promise<Result>) => Promise.all(NODES.map(ask));
const eventTypes = async (namespace: string) =>
  (await cluster.api.list({ kind: "Event", namespace })).items.map(({ spec }) => spec.get("type"));
const traces = (node: string) =>
  at(
    node,
    `ip -br link | grep -o '^[^@ ]*'; ip -4 route; ip netns; nft list tables; ss -Hlntu | grep 53\\b
    pgrep -a 'wireguard|^nft$|^ip$'; find /etc/wireguard /run/tend-network /var/cache/tend* -type f`,
  );

/** A TCP connection that stays open, and answers each line. */
function hold(place: string, address: string) {
  const call = shop.launch(
    place,
    `exec 3<>/dev/tcp/${address}/7; mkfifo /run/line; exec 4<>/run/line; cat <&4 >&3 & cat <&3 >/run/heard`,
  );
  onTestFinished(async () => {
    await at("n1", "rm /run/line /run/heard");
    call.child.kill();
  });
  return async (word: string) => {
    await expect.poll(() => at("n1", "ls /run/line")).toBe("/run/line");
    await at("n1", `echo ${word} > /run/line`);
    await expect.poll(() => at("n1", "cat /run/heard")).toContain(word);
  };
}

/** Each try to set up a Network lists the routes once, until one is no longer in the way. */
const COUNT_TRIES = `printf '%s\\n' '#!/bin/sh' '[ "$*" != "-json -4 route show" ] || echo >> /run/tries' \\
  'exec /bin/ip "$@"' > /usr/local/sbin/ip; chmod +x /usr/local/sbin/ip`;

let pristine: string[];
beforeAll(async () => {
  await onEach(async (node) => {
    await shop.prepare(node);
    await shop.start(node, `web${node[1]}`);
  });
  pristine = await onEach(traces);
});

test("a plan shows each node's devices, and a route in the way; apply makes them", async () => {
  expect(await shop.deploy("web1", "web", 1)).toMatchObject({ status: 409 });
  expect(await shop.post("n1", "/docker/undeploy", {})).toMatchObject({ status: 409 });

  await at("n2", `${COUNT_TRIES}; ip route add 10.42.7.0/24 dev eth0`);
  const planned = await cluster.tend(["plan", "-f", EXAMPLE]);
  expect(planned.stdout).toContain("+address 10.42.0.129/26");
  const complaint = "10.42.0.0/16 overlaps this host's route to 10.42.7.0/24 on eth0";
  expect(planned.stdout + planned.stderr).toContain(complaint);
  expect(await traces("n1")).toBe(pristine[0]);
  const refused = await cluster.tend(["apply", "-f", EXAMPLE]);
  expect(refused).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`on n2: ${complaint}`),
  });

  // The route goes just after a late try, so apply has to wait out the node's longest pause.
  const tries = async () => Number(await at("n2", "wc -l < /run/tries"));
  await expect.poll(tries, { timeout: 40_000 }).toBeGreaterThanOrEqual(8);
  await at("n2", "ip route delete 10.42.7.0/24; ip link set eth0 mtu 1460");
  await ok(cluster.tend(["apply", "-f", EXAMPLE]));
  expect((await cluster.tend(["plan", "--exit-code", "-f", EXAMPLE])).status).toBe(0);
  expect(await cluster.api.networks()).toMatchObject([{ mtu: 1380 }]);
});

test("containers on three nodes take turns, by TCP and UDP", async () => {
  for (const number of [1, 2, 3]) {
    const where = { nodeIp: `10.99.0.1${number}`, nodePort: number === 3 ? 50_103 : 7430 };
    const deploying = () =>
      shop.deploy(`web${number}`, "web", number, { ...where, serviceIp: pins(number) });
    const answer = {
      status: 200,
      serviceName: `${number}.web.default`,
      nsAddress: `10.42.0.${64 * number - 62}`,
    };
    expect([await deploying(), await deploying()]).toEqual([answer, answer]);
  }
  await shop.start(
    "n1",
    "client",
    "--network none -v /run/tend-network/apps.resolv.conf:/etc/resolv.conf:ro",
  );
  await cluster
    .host("n1")
    .write("/root/attach.sh", readFileSync(join(EXAMPLE, "attach.sh"), "utf8"));
  expect(await at("n1", "sh /root/attach.sh client client 0")).toContain('"nsAddress":"10.42.0.3"');

  await expect.poll(() => shop.split("client", IN_TURN, 3)).toEqual(ALL_THREE);
  expect(await shop.split("client", IN_TURN, 60)).toEqual({ web1: 20, web2: 20, web3: 20 });
  await expect.poll(() => shop.split("n2", IN_TURN, 3)).toEqual(ALL_THREE);
  const datagrams = `for _ in 1 2 3; do exec 3<>/dev/udp/${IN_TURN}/7; echo >&3; timeout 2 head -1 <&3; done | sort`;
  expect(await at("client", datagrams)).toBe("web1\nweb2\nweb3");
  expect(await shop.split("client", CLOSEST, 3)).toEqual({ web1: 3 });

  for (const filtersBridges of [1, 0]) {
    await at("n1", `echo ${filtersBridges} > /proc/sys/net/bridge/bridge-nf-call-iptables`);
    expect(await curl("client", "10.30.1.1")).toBe("web1 10.42.0.3");
    expect(await curl("client", "10.30.1.3")).toBe("web3 10.42.0.3");
    expect(await curl("web1", "10.30.1.1")).toBe("web1 10.42.0.1");
  }
  expect(await pings("client", "10.42.0.66", "-M do -s 1352")).toBe(true);
  expect(await pings("client", "10.42.0.66", "-M do -s 1353")).toBe(false);
  expect(await pings("client", "10.99.0.1"), "the way out").toBe(true);
  for (const place of ["client", "n1"]) {
    expect((await shop.launch(place, "curl -s -m 2 10.30.9.9").ended).status, "refused").toBe(7);
  }

  const { stdout } = await ok(cluster.tend(["network", "describe"]));
  expect(stdout).toMatch(/^10\.42\.0\.0\/26 +n1 +10\.42\.0\.1 +2\/61$/m);
  expect(stdout).toMatch(/^n3 +10\.99\.0\.13:50103 +ready$/m);
  expect(stdout).toMatch(/^2\.web\.default\.local +10\.30\.1\.2 +10\.42\.0\.66 on n2 +ready$/m);
});

test("bad input names its field, and leaves nothing attached", async () => {
  await shop.start("n2", "spare");
  await shop.start("n2", "bare", "--network host");
  const before = await traces("n2");
  const good = { containerId: "spare", appName: "db", instanceNumber: 0 };
  const cases: [change: object, status: number, field: string][] = [
    [{ containerId: "--help" }, 400, "containerId"],
    [{ containerId: "nobody" }, 404, "containerId"],
    [{ containerId: "bare" }, 400, "containerId"],
    [{ containerId: "web2" }, 409, "containerId"],
    [{ appName: "{{ x }}" }, 400, "appName"],
    [{ appName: "db.nowhere" }, 400, "appName"],
    [{ instanceNumber: -1 }, 400, "instanceNumber"],
    [{ instanceNumber: null }, 400, "instanceNumber"],
    [{ nodeIp: "10.42.0.9" }, 400, "nodeIp"],
    [{ nodePort: 7420 }, 409, "nodePort"],
    [{ serviceIp: [{ IpType: "Fastest", Address: "10.30.0.9" }] }, 400, "IpType"],
    [{ serviceIp: [{ IpType: "RR", Address: "10.31.0.9" }] }, 400, "Address"],
    [{ serviceIp: [{ IpType: "RR", Address: CLOSEST }] }, 409, "Address"],
    [{ network: "other" }, 400, "network"],
  ];
  for (const [change, status, field] of cases) {
    const answer = await shop.post("n2", "/docker/deploy", { ...good, ...change });
    expect(answer, JSON.stringify(change)).toMatchObject({
      status,
      message: expect.stringContaining(field),
    });
  }
  for (const body of ["{", "[]", "[".repeat(30_000) + "]".repeat(30_000)]) {
    expect(await shop.post("n2", "/docker/deploy", body)).toMatchObject({ status: 400 });
  }
  expect(await traces("n2")).toBe(before);
  const asNobody =
    "setpriv --reuid nobody curl -s --unix-socket /run/tend-network/api.sock x/register";
  expect((await shop.launch("n2", asNobody).ended).status).toBe(7);
});

test("names are answered to a node's own workloads, and to nobody else", async () => {
  const dig = (place: string, words: string) => at(place, `dig +time=1 +tries=1 ${words}`);
  const names = "web.default.local closest.WEB.default.local 3.web.default.local";
  for (const flags of ["+notcp", "+tcp", "-p 5353"]) {
    expect(await dig("client", `@10.42.0.1 +short ${flags} ${names}`)).toBe(
      `${IN_TURN}\n${CLOSEST}\n10.30.1.3`,
    );
  }
  expect(await dig("client", "@10.42.0.1 9.web.default.local")).toContain("NXDOMAIN");
  expect(await dig("client", "@10.42.0.1 web.default.local AAAA")).toMatch(/NOERROR[^]*ANSWER: 0/);
  expect(await at("n1", "podman exec client curl -s 2.web.default.local")).toBe("web2 10.42.0.3");
  expect(await at("client", `python3 -c '${MULTICAST}'`)).toBe(IN_TURN);

  await shop.onSwitch("ip route replace 10.42.0.0/16 via 10.99.0.11").ended;
  const fromOutside = shop.onSwitch(
    "dig +time=1 +tries=1 @10.42.0.1 web.default.local || ping -c 1 -W 1 10.42.0.2",
  );
  expect(await dig("web2", "@10.42.0.1 web.default.local")).toContain("timed out");
  expect((await fromOutside.ended).status).toBe(1);
});

const MULTICAST = `
import socket
group = ("224.0.0.251", 5353)
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("", 5353))
udp.setsockopt(0, socket.IP_ADD_MEMBERSHIP, socket.inet_aton(group[0]) + bytes(4))
udp.setsockopt(0, socket.IP_MULTICAST_LOOP, 0)
udp.settimeout(2)
udp.sendto(bytes.fromhex("000000000001000000000000") + b"\\3web\\7default\\5local\\0\\0\\1\\0\\1", group)
print(socket.inet_ntoa(udp.recv(512)[-4:]))`;

/** Whether a marker that a container sends can be read on the wire. */
async function isInClear(from: string, to: string) {
  const capture = shop.onSwitch(
    "exec timeout 20 tcpdump -i n1 -n -l -A --immediate-mode udp or icmp 2>&1",
  );
  const seen = () => capture.output.stdout;
  await expect.poll(seen).toContain("listening on");
  const hex = (word: string) => Buffer.from(word).toString("hex");
  expect(await pings(from, to, `-p ${hex("MARKER")}`)).toBe(true);
  await pings("n1", "10.99.0.12", `-p ${hex("CONTROL")}`);
  await expect.poll(seen).toContain("CONTROL");
  capture.child.kill();
  return seen().includes("MARKER");
}

test("nothing is in clear on the wire, and iperf3 gets through a service address", async () => {
  expect(await isInClear("client", "10.30.1.2")).toBe(false);
  const server = shop.launch("web2", "timeout 30 iperf3 --server --one-off");
  await expect
    .poll(() => at("client", "iperf3 -c 10.30.1.2 --bytes 8M"))
    .toMatch(/MBytes.*receiver/);
  await ok(server.ended);
});

test("a dead instance leaves every rotation, and its flows move on", async () => {
  const say = hold("client", "10.30.1.2");
  await say("before");
  // One flow, which the kernel would keep with its dead workload.
  const flow = `exec 3<>/dev/udp/${CLOSEST}/7
    for _ in $(seq 100); do echo >&3; name=$(timeout 0.2 head -1 <&3); echo $name; [[ $name = web[23] ]] && exit; sleep 0.1; done`;
  const datagrams = shop.launch("client", flow);
  await expect.poll(() => datagrams.output.stdout).toContain("web1");

  expect(await shop.leadingTo("10.42.0.2", NODES)).toEqual(NODES);
  await at("n1", `kill -9 ${shop.pidOf("web1")}`);
  await expect.poll(() => shop.leadingTo("10.42.0.2", NODES)).toEqual([]);
  expect(await shop.split("client", IN_TURN, 4)).toEqual({ web2: 2, web3: 2 });
  expect((await datagrams.ended).stdout).toMatch(/^web1\n[^]*web[23]\n$/);
  expect(await eventTypes("default")).toContain("network/instance/failed");
  await say("after");
});

test("closest follows a delay", async () => {
  for (const [far, near] of [
    ["n2", "web3"],
    ["n3", "web2"],
  ] as const) {
    const undo = await shop.delay(far, 40);
    try {
      await expect.poll(() => shop.split("client", CLOSEST, 2)).toEqual({ [near]: 2 });
    } finally {
      await undo();
    }
  }
});

test("a container that starts again is back, and an instance's address follows it", async () => {
  await at("n1", "podman start web1");
  await expect.poll(() => curl("web3", "10.30.1.1")).toBe("web1 10.42.0.130");

  expect(await shop.deploy("spare", "web", 1)).toMatchObject({ nsAddress: "10.42.0.67" });
  await expect.poll(() => curl("web3", "10.30.1.1")).toBe("spare 10.42.0.130");
  await expect.poll(() => at("n1", "ip netns")).not.toContain("10.42.0.2 ");
  for (const detached of [["1.web.default"], []]) {
    const answer = await shop.post("n2", "/docker/undeploy", { serviceName: "1.web.default" });
    expect(answer).toEqual({ status: 200, detached });
  }
  expect(await at("spare", "ip -br link | wc -l")).toBe("1");
  expect(await shop.deploy("web1", "web", 1)).toMatchObject({ nsAddress: "10.42.0.2" });
  await expect.poll(() => curl("web3", "10.30.1.1")).toBe("web1 10.42.0.130");
});

test("a node has only the services that its workloads use", async () => {
  const addresses = () => at("n3", "nft list table ip tend-services-apps");
  expect(await addresses()).toContain("10.42.0.3");
  await shop.deploy("web3", "web", 3, { uses: [] });
  await expect.poll(addresses).not.toContain("10.42.0.3");
  expect(await at("web3", "dig @10.42.0.129 client.default.local")).toContain("NXDOMAIN");
  await shop.deploy("web3", "web", 3, { uses: ["client"] });
  await expect
    .poll(() => at("web3", "dig +short @10.42.0.129 client.default.local"))
    .toMatch(/^10\.30\./);
});

test.each([
  "ip link delete tbr-apps",
  "nft flush ruleset",
  "kill -9 $(pidof wireguard-go)",
  "ip -n tend-10.42.0.3 link delete tend0",
])("%s is repaired", async (damage) => {
  const repairs = async () =>
    (await eventTypes("system")).filter((it) => it === "drift/repaired").length;
  const before = await repairs();
  await cluster.host("n1").sh(damage);
  // Far sooner than the next reading of everything.
  await expect.poll(repairs, { timeout: 10_000 }).toBeGreaterThan(before);
  await expect.poll(() => shop.split("client", IN_TURN, 3)).toEqual(ALL_THREE);
  await expect.poll(() => at("client", `python3 -c '${MULTICAST}'`)).toBe(IN_TURN);
});

test("a node that cannot mend its tunnel takes its instances out, and still answers names", async () => {
  await cluster.host("n2").sh("mv /usr/bin/wireguard-go /root/; ip link delete twg-apps");
  await expect.poll(() => shop.split("client", IN_TURN, 2)).toEqual({ web1: 1, web3: 1 });
  expect(await shop.deploy("spare", "db", 0)).toMatchObject({
    status: 503,
    remedy: "Install the package wireguard-go.",
  });
  expect(await at("web2", "dig +short @10.42.0.65 web.default.local")).toBe(IN_TURN);
  await cluster.host("n2").sh("mv /root/wireguard-go /usr/bin/");
  await expect.poll(() => shop.split("client", IN_TURN, 3)).toEqual(ALL_THREE);
});

test("a second Network, which a node registers on, is kept apart", async () => {
  const spec = {
    target: { nodes: ["n1"] },
    cidr: "10.43.0.0/24",
    serviceCidr: "10.31.0.0/24",
    tunnel: "vxlan",
  };
  await cluster.apply(manifest("Network", "lan", spec));
  const register = (subnetwork: string) => shop.post("n2", "/register", { subnetwork });
  expect(await register("10.43.0.0/26")).toMatchObject({
    status: 409,
    remedy: "10.43.0.64/26 is free.",
  });
  const joined = { status: 200, network: "lan", gateway: "10.43.0.129" };
  expect([await register("10.43.0.128/26"), await register("10.43.0.128")]).toMatchObject([
    joined,
    joined,
  ]);
  expect(
    await shop.deploy("spare", "web", 2, { serviceIp: [{ IpType: "RR", Address: "10.31.0.1" }] }),
  ).toMatchObject({ nsAddress: "10.43.0.130" });

  await expect.poll(() => curl("n1", "10.31.0.1")).toBe("spare 10.43.0.1");
  expect(await isInClear("n1", "10.31.0.1"), "the capture can see a marker").toBe(true);
  const crossings = [
    ["spare", "10.42.0.66"],
    ["spare", "10.42.0.65"],
    ["spare", IN_TURN],
    ["web2", "10.43.0.130"],
    ["web2", "10.31.0.1"],
    ["web3", "10.43.0.130"],
  ] as const;
  expect(await Promise.all(crossings.map(([from, to]) => pings(from, to)))).not.toContain(true);

  const ambiguous = await shop.post("n2", "/docker/undeploy", { serviceName: "2.web.default" });
  expect(ambiguous).toMatchObject({ status: 400, message: expect.stringContaining("network") });
  expect(await shop.deploy("spare", "web", 2, { network: "lan", nodePort: 53 })).toMatchObject({
    status: 400,
  });

  expect(await shop.post("n2", "/unregister", { network: "lan" })).toMatchObject({ status: 200 });
  await expect.poll(() => traces("n2")).not.toContain("lan");
  await expect
    .poll(() => at("n1", "ip route; bridge fdb show dev tvx-lan"))
    .not.toMatch(/10\.43\.0\.128|10\.99\.0\.12/);
});

test("a node behind NAT is reached where it was last heard from", async () => {
  await cluster.host("n3").sh(`nft -f - <<END
table ip router {
  chain out { type nat hook postrouting priority 99; oifname eth0 meta l4proto udp masquerade to :40000-49999; }
  chain in { type filter hook prerouting priority 0; iifname eth0 meta l4proto udp ct state new drop; }
}
END
conntrack -D -p udp; ip link delete twg-apps`);
  onTestFinished(async () => void (await at("n3", "nft delete table ip router")));
  await expect.poll(() => at("n1", "wg show twg-apps endpoints")).toMatch(/10\.99\.0\.13:4\d{4}/);
  await expect.poll(() => shop.split("client", IN_TURN, 3)).toEqual(ALL_THREE);
  expect((await cluster.tend(["plan", "--exit-code", "-f", EXAMPLE])).status).toBe(0);
});

test("packets flow while daemons are down or restart without a quorum", async () => {
  const say = hold("client", "10.30.1.3");
  await say("before");
  for (const node of ["n2", "n3"]) await at(node, "systemctl stop tend");
  await at("n1", "systemctl kill --kill-whom main -s KILL tend");
  expect(await shop.split("client", IN_TURN, 3)).toEqual(ALL_THREE);

  await expect
    .poll(() => at("client", "dig +short +time=1 @10.42.0.1 web.default.local"))
    .toBe(IN_TURN);
  await at("n1", "nft flush ruleset");
  await expect.poll(() => shop.split("client", IN_TURN, 3)).toEqual(ALL_THREE);
  await say("after");
  await cluster.dev("up");
});

test("a dead node's instances leave every rotation, and stay out when it boots without them", async () => {
  const survivors = ["n1", "n2"];
  expect(await shop.leadingTo("10.42.0.130", survivors)).toEqual(survivors);
  await cluster.dev("kill", "n3");
  await expect.poll(() => shop.leadingTo("10.42.0.130", survivors)).toEqual([]);
  expect(await shop.split("client", IN_TURN, 4)).toEqual({ web1: 2, web2: 2 });

  await cluster.dev("start", "n3");
  await expect.poll(() => pings("client", "10.42.0.129"), { timeout: 40_000 }).toBe(true);
  expect(await shop.split("client", IN_TURN, 4)).toEqual({ web1: 2, web2: 2 });
});

test("deleting the Networks leaves no link, rule or process", async () => {
  for (const name of ["apps", "lan"]) await ok(cluster.tend(["delete", "network", name]));
  await expect.poll(() => onEach(traces)).toEqual(pristine);
  expect(await shop.deploy("web1", "web", 1)).toMatchObject({ status: 409 });
});
