// The workload in tend and in its peers: on ten hosts at once, and ten times as much on one.
import { basename, dirname, join } from "node:path";
import { ROOT, TEND } from "../support/cli.ts";
import { writeFiles } from "../support/temporary.ts";
import { mitogenContender, type Ansible } from "./ansible.ts";
import { localContender, startHub, type Cfengine } from "./cfengine.ts";
import { withCluster } from "./cluster.ts";
import { printTable, runAlone } from "./measure.ts";
import { race, type Contender, type Course } from "./race.ts";
import { startSshd, type Sshd } from "./sshd.ts";
import { forTend, workloadOf } from "./workload.ts";

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 7);

const tend = (args: string[], env = {}) => runAlone(process.execPath, [TEND, ...args], env);

/** A first run is always an `apply`, of a TaskBook that no node has seen. */
function inCluster({ workload }: Course, config: string, second: "run" | "apply"): Contender {
  const env = { TEND_CONFIG: config };
  const prepare: Contender["prepare"] = (own, base) => {
    const name = basename(dirname(own));
    writeFiles(own, forTend(workload, name, base));
    const first = () => tend(["apply", "-f", own], env);
    return {
      first,
      again: second === "run" ? () => tend(["run", name], env) : first,
      end: () => tend(["delete", "taskbook", name], env),
    };
  };
  return { name: second === "run" ? "`tend apply`, then `tend run`" : "`tend apply`", prepare };
}

function withoutDaemon({ workload }: Course): Contender {
  const prepare: Contender["prepare"] = (own, base) => {
    writeFiles(own, forTend(workload, "workload", base));
    const flags = ["--local", "-f", own, "--state-dir", `${own}-state`, "--var", "host=n1"];
    const apply = () => tend(["apply", ...flags]);
    return { first: apply, again: apply };
  };
  return { name: "`tend apply --local`", prepare };
}

function floor({ workload, hosts }: Course): Contender {
  const prepare: Contender["prepare"] = (own, base) => {
    writeFiles(own, { "workload.json": JSON.stringify(workload) });
    const words = [join(ROOT, "test/bench/floor.mjs"), join(own, "workload.json"), base];
    const converge = () =>
      Promise.all(hosts.map((host) => runAlone(process.execPath, [...words, host])));
    return { first: converge, again: converge };
  };
  return { name: "The floor", prepare };
}

function courseOf(hostCount: number, resources: number, folder: string): Course {
  const hosts = Array.from({ length: hostCount }, (_, index) => `n${index + 1}`);
  return { workload: workloadOf(resources), hosts, folder };
}

/** Each ratio is how many times as fast it is as the first of the peers. */
async function compare(title: string, course: Course, own: Contender[], peers: Contender[]) {
  const results = await race([...own, ...peers], course, ROUNDS);
  const peer = results[own.length]!;
  const rows = results.map(({ name, first, noOp }) => [
    name,
    ...[first, peer.first / first, noOp, peer.noOp / noOp].map((it) => it.toFixed(2)),
  ]);
  printTable([title, "First run, s", "Speed", "Nothing to do, s", "Speed"], rows);
  return results;
}

/** Ansible takes minutes, so it is left out unless it is given. */
export function measureFleet(cfengine: Cfengine, slow?: { ansible: Ansible; sshd: Sshd }) {
  return withCluster(10, async ({ folder, config }) => {
    const course = courseOf(10, 100, folder);
    const addresses = course.hosts.map((_, index) => `127.0.0.${11 + index}`);
    const hub = await startHub(cfengine, course);
    const ssh = slow && (await startSshd(slow.sshd, join(folder, "ssh"), addresses));
    try {
      const own = [inCluster(course, config, "run"), inCluster(course, config, "apply")];
      const peers = [hub.contender, localContender(cfengine, course), floor(course)];
      if (slow) peers.push(mitogenContender(slow.ansible, course, ssh!.config, addresses));
      const results = await compare("10 hosts × 100", course, own, peers);
      const ratio = (results.at(-1)!.noOp / results[0]!.noOp).toFixed(0);
      if (slow)
        console.log(`\nWith nothing to do, \`tend run\` is ${ratio} times as fast as Ansible.`);
    } finally {
      await Promise.all([hub.stop(), ssh?.stop()]);
    }
  });
}

export function measureHost(cfengine: Cfengine) {
  return withCluster(1, async ({ folder, config }) => {
    const course = courseOf(1, 1000, folder);
    const own = [inCluster(course, config, "run"), withoutDaemon(course)];
    await compare("1 host × 1,000", course, own, [localContender(cfengine, course), floor(course)]);
  });
}
