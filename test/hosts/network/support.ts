import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { launch, ok } from "../../support/cli.ts";
import type { IsolatedCluster } from "../support/cluster.ts";
import { setUpPodman } from "../support/podman.ts";

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** No image can be pulled here, so containers see the host's programs. */
const IMAGE = `mkdir -p /run/image/usr /run/image/etc; cd /run/image
for folder in bin lib lib64; do ln -s usr/$folder $folder; done
tar -c . | podman import --quiet - localhost/bare`;

/** A script that succeeds while a node's rules lead to a workload. */
export const leadsTo = (workload: string) =>
  `nft list table ip tend-services-apps | grep -q 'dnat to ${workload}$'`;

/** The containers and the local APIs of an isolated cluster. */
export class Workshop {
  readonly cluster: IsolatedCluster;
  private readonly homes = new Map<string, { node: string; pid: string }>();

  constructor(cluster: IsolatedCluster) {
    this.cluster = cluster;
  }

  async prepare(node: string) {
    const host = this.cluster.host(node);
    await setUpPodman(host);
    await host.write("/run/image/answer.py", readFileSync(beside("answer.py"), "utf8"));
    await host.sh(IMAGE);
  }

  async post(node: string, path: string, body: unknown) {
    const curl = "curl -s -m 60 -w '\n%{http_code}' --unix-socket /run/tend-network/api.sock";
    const input = typeof body === "string" ? body : JSON.stringify(body);
    const output = await this.cluster
      .host(node)
      .sh(`${curl} --data-binary @- http://x${path}`, { input });
    const [text = "", status] = output.split("\n");
    return { status: Number(status), ...JSON.parse(text) };
  }

  /** Starts a container that answers with its name. */
  async start(node: string, name: string, flags = "--network none") {
    const pid = await this.cluster.host(node).sh(
      `podman run -d --name ${name} ${flags} -v /usr:/usr:ro bare python3 -S /answer.py ${name} >&2
      podman inspect --format '{{.State.Pid}}' ${name}`,
    );
    this.homes.set(name, { node, pid: pid.trim() });
  }

  pidOf(container: string) {
    return this.homes.get(container)!.pid;
  }

  deploy(container: string, appName: string, instanceNumber: number, more: object = {}) {
    const body = { containerId: container, appName, instanceNumber, ...more };
    return this.post(this.homes.get(container)!.node, "/docker/deploy", body);
  }

  /** Starts a script on a container's network, or on a node's. */
  launch(place: string, script: string) {
    const home = this.homes.get(place);
    const entering = home ? ["nsenter", `--net=/proc/${home.pid}/ns/net`] : [];
    return this.cluster.host(home?.node ?? place).launch([...entering, "bash", "-c", script]);
  }

  /** What it prints, whether or not it succeeds. */
  async at(place: string, script: string) {
    return (await this.launch(place, script).ended).stdout.trim();
  }

  /** How many of so many requests each container answers. Those that fail count under "". */
  async split(place: string, address: string, requests: number) {
    const curl = `curl -s -m 2 -w '\n' "http://${address}/[1-${requests}]"`;
    const answers = (await this.launch(place, curl).ended).stdout.match(/^\w+/gm) ?? [];
    const counts: Record<string, number> = {};
    for (const name of answers) counts[name] = (counts[name] ?? 0) + 1;
    return answers.length === requests ? counts : { ...counts, "": requests - answers.length };
  }

  /** Starts a script on the switch that joins the hosts. */
  onSwitch(script: string) {
    const [relay] = this.cluster.node("n1").network.cgroup.pids();
    return launch("nsenter", [`--net=/proc/${relay}/ns/net`, "bash", "-ec", script]);
  }

  /** Puts a node at the end of a long cable. Returns what takes that out again. */
  async delay(node: string, milliseconds: number) {
    const wiring = `ip link add long up master switch type veth peer name cable; ip link set cable up`;
    await ok(this.onSwitch(`${wiring}; ip link set ${node} nomaster`).ended);
    const cable = this.onSwitch(
      `exec python3 ${beside("delay.py")} ${node} cable ${milliseconds / 2000}`,
    );
    return async () => {
      cable.child.kill();
      await cable.ended;
      await ok(this.onSwitch(`ip link delete long; ip link set ${node} master switch`).ended);
    };
  }

  /** Those of the nodes whose rules still lead to a workload. */
  async leadingTo(workload: string, nodes: string[]) {
    const answers = await Promise.all(
      nodes.map((node) => this.at(node, `${leadsTo(workload)} && echo ${node}`)),
    );
    return answers.filter(Boolean);
  }
}
