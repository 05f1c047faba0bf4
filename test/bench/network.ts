// What a Network costs, as Markdown tables. It needs root, and the packages of `test:hosts`.
import { cpus } from "node:os";
import { NodeNetworks } from "../../apis/generated/tend/v1alpha/networks_pb.ts";
import { addressAt, numberOf } from "../../apis/ipv4.ts";
import { pause } from "../../apis/waiting.ts";
import { Connection } from "../../client/connection.ts";
import { Workshop } from "../hosts/network/support.ts";
import { IsolatedCluster } from "../hosts/support/cluster.ts";
import { ok } from "../support/cli.ts";
import { etcdBinary } from "../support/etcd.ts";
import { manifest } from "../support/manifests.ts";
import { median } from "./measure.ts";

const ROUNDS = 7;
const CHANGES = 41;
const SERVICES = 1000;
const RANGES = { target: { all: true }, cidr: "10.42.0.0/16", serviceCidr: "10.30.0.0/16" };

await etcdBinary();
const cluster = new IsolatedCluster();
const shop = new Workshop(cluster);

async function until(holds: () => Promise<boolean> | boolean) {
  for (const giveUpAt = Date.now() + 60_000; !(await holds()); await pause(50)) {
    if (Date.now() > giveUpAt) throw new Error(`still not so after a minute: ${holds}`);
  }
}

/** Setting up leaves work behind, such as collecting garbage, that would take iperf3's cores. */
async function isMachineQuiet() {
  const idleMs = () => cpus().reduce((sum, { times }) => sum + times.idle, 0) / cpus().length;
  const before = idleMs();
  await pause(1000);
  return idleMs() - before > 850;
}

async function gigabitsTo(address: string) {
  await until(async () =>
    (await shop.at("caller", `curl -s -m 1 ${address}`)).startsWith("callee"),
  );
  await until(isMachineQuiet);
  const report = JSON.parse(
    await shop.at("caller", `iperf3 --json -c ${address} --omit 1 --time 4`),
  );
  return report.end.sum_received.bits_per_second / 1e9;
}

async function throughTend(tunnel: string) {
  await cluster.apply(manifest("Network", "apps", { ...RANGES, tunnel }));
  await shop.deploy("caller", "caller", 0);
  await shop.deploy("callee", "callee", 0, { serviceIp: [{ IpType: "RR", Address: "10.30.0.1" }] });
  const speed = await gigabitsTo("10.30.0.1");
  await ok(cluster.tend(["delete", "network", "apps"]));
  for (const node of ["n1", "n2"]) {
    await until(
      async () => !/tend|apps/.test(await shop.at(node, "ip link; ip netns; nft list tables")),
    );
  }
  return speed;
}

/** The same tunnel and bridge: with no rule at all, and then behind one DNAT rule. */
async function byHand(tunnel: string) {
  const ends = [
    ["caller", 1, 2],
    ["callee", 2, 1],
  ] as const;
  for (const [container, own, far] of ends) {
    const keyOf = (end: number) => Buffer.alloc(32, end).toString("base64");
    const [mtu, device] =
      tunnel === "vxlan"
        ? [1450, `ip link add hand type vxlan id 1 dstport 4789 remote 10.99.0.1${far}`]
        : [
            1420,
            `wireguard-go hand; wg set hand listen-port 51820 private-key <(echo ${keyOf(own)}) \
          peer $(echo ${keyOf(far)} | wg pubkey) endpoint 10.99.0.1${far}:51820 allowed-ips 10.50.0.0/16`,
          ];
    await cluster.host(`n${own}`).sh(`${device}
      ip link set hand mtu ${mtu} up; ip address add 10.50.0.${own}/24 dev hand
      ip route add 10.50.${far}.0/24 via 10.50.0.${far}
      ip link add hub up type bridge; ip address add 10.50.${own}.1/24 dev hub
      ip link add spoke mtu ${mtu} master hub up type veth peer name inner mtu ${mtu} netns ${shop.pidOf(container)}`);
    await shop.at(
      container,
      `ip link set inner up; ip address add 10.50.${own}.2/24 dev inner; ip route add default via 10.50.${own}.1`,
    );
  }
  const bare = await gigabitsTo("10.50.2.2");
  const chain = "type nat hook prerouting priority dstnat; ip daddr 10.51.0.1 dnat to 10.50.2.2;";
  for (const node of ["n1", "n2"])
    await cluster.host(node).sh(`nft 'table ip hand { chain one { ${chain} }; }'`);
  const translated = await gigabitsTo("10.51.0.1");
  for (const node of ["n1", "n2"]) {
    await shop.at(
      node,
      "nft delete table ip hand; for it in hand hub spoke; do ip link delete $it; done",
    );
  }
  return [bare, translated];
}

async function measureThroughput() {
  for (const [node, container] of [
    ["n1", "caller"],
    ["n2", "callee"],
  ] as const) {
    await shop.prepare(node);
    await shop.start(node, container);
  }
  await shop.at("callee", "iperf3 --server --daemon");
  console.log("| Tunnel | tend | By hand | Ratio | By hand, with one DNAT rule | Ratio |");
  console.log("| --- | --- | --- | --- | --- | --- |");
  for (const tunnel of ["wireguard", "vxlan"]) {
    const rounds: number[][] = [];
    while (rounds.length < ROUNDS)
      rounds.push([await throughTend(tunnel), ...(await byHand(tunnel))]);
    const speed = (side: number) => `${median(rounds.map((it) => it[side]!)).toFixed(2)} Gbit/s`;
    const ratio = (side: number) => {
      const all = rounds.map((it) => it[0]! / it[side]!);
      const [middle, least, most] = [median(all), Math.min(...all), Math.max(...all)];
      return `${middle.toFixed(2)} (${least.toFixed(2)} to ${most.toFixed(2)})`;
    };
    console.log(`| ${[tunnel, speed(0), speed(1), ratio(1), speed(2), ratio(2)].join(" | ")} |`);
  }
}

/** n3 is switched off, and this process speaks for it. */
async function measureChanges() {
  await cluster.apply(manifest("Network", "apps", { ...RANGES, subnetPrefix: 20 }));
  const credentials = cluster.home("n3").credentials.read();
  await cluster.dev("kill", "n3");
  const connection = new Connection({ endpoints: [cluster.endpoint("n1")], credentials });
  const announce = (service: number, number: number, failure?: string) => {
    const pins = { roundRobin: [], closest: [], instance: [] };
    const address = addressAt(numberOf("10.42.32.2") + 3 * service + number);
    const said = { service: `s${service}.default`, number, token: "t", address, failure, pins };
    return connection.call(
      NodeNetworks.method.announce,
      { network: "apps", text: JSON.stringify(said) },
      20_000,
    );
  };
  for (let count = 0; count < 3 * SERVICES; count++)
    await announce(Math.floor(count / 3), count % 3);
  const chains = "nft list table ip tend-services-apps | grep -c 'chain to-'";
  await until(async () => Number(await shop.at("n2", chains)) === 2 * SERVICES);

  const monitor = shop.launch("n2", "exec timeout 120 nft monitor new rules");
  await pause(3000);
  const times: number[] = [];
  for (let service = 0; service < CHANGES; service++) {
    const seen = new Promise((resolve) => monitor.child.stdout.once("data", resolve));
    const startedAt = performance.now();
    await announce(service, 0, "stopped");
    await Promise.race([
      seen,
      monitor.ended.then(() => Promise.reject(new Error("no change came"))),
    ]);
    times.push(performance.now() - startedAt);
    await pause(500);
  }
  connection.close();

  const reloading = `s=$(date +%s%3N); nft list table ip tend-services-apps | sed s/tend-services-apps/copy/ | nft -f -
    nft delete table ip copy; echo $(($(date +%s%3N) - s))`;
  const reloads: number[] = [];
  while (reloads.length < 5) reloads.push(Number(await shop.at("n2", reloading)));
  console.log(
    "\n| Services | One change | The slowest | Reading and replacing the table |\n| --- | --- | --- | --- |",
  );
  const cells = [median(times), Math.max(...times), median(reloads)].map(
    (it) => `${it.toFixed(0)} ms`,
  );
  console.log(`| ${SERVICES} | ${cells.join(" | ")} |`);
}

await cluster.dev("up", "--isolated", "--address", cluster.address);
try {
  if (process.argv[2] !== "changes") await measureThroughput();
  if (process.argv[2] !== "throughput") await measureChanges();
} finally {
  await cluster.dev("down");
  cluster.cleanUp();
}
