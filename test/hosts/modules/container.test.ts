import { beforeAll, describe, expect, test } from "vitest";
import { useHost } from "../support/host.ts";
import { setUpPodman } from "../support/podman.ts";
import { failuresOf } from "../support/steps.ts";

const host = useHost();

const UID = 1_900_000_001;
const SECRETS = { WORD: `it's "$hush" #1`, KEY: "hush\nsecond line\n" };
/** It has no handler for SIGTERM, and answers with what the script in a request prints. */
const SERVER = `const { exec } = require("node:child_process");
require("node:http").createServer(async (request, response) => {
  const script = (await request.toArray()).join("");
  exec(script, (_, stdout, stderr) => response.end(stdout + stderr));
}).listen(80, () => console.log("listening"));`;

const NAMESPACE = `ip netns add web; ip -n web link set lo up`;
const IMAGE = `mkdir -p /run/image/{usr,etc,tmp}; cd /run/image
cp -P /bin /lib /lib64 . 2> /dev/null || :
echo root:x:0:0::/:/bin/sh > etc/passwd
tar -c . | podman import --quiet --change 'CMD ["node", "/app/server.js"]' - localhost/bare`;

beforeAll(async () => {
  await setUpPodman(host);
  await host.write("/srv/a,b:c/server.js", SERVER);
  await host.write("/srv/resolv.conf", "nameserver 10.42.0.1\n");
  await host.sh(`${NAMESPACE}; install -d -o ${UID} /srv/data; ${IMAGE}`);
});

const MOUNTS = [
  { source: "/srv/a,b:c", target: "/app" },
  { source: "/srv/resolv.conf", target: "/etc/resolv.conf" },
  { source: "/srv/data", target: "/run/data", writable: true },
];
const FILES = { name: "web", log: "/var/log/web.log", pidFile: "/run/web.pid" };
const FROM_IMAGE = {
  image: "localhost/bare",
  mounts: [...MOUNTS, { source: "/usr", target: "/usr" }],
};

const specOf = (...all: object[]) =>
  `prune: all\nsteps: ${JSON.stringify(all.map((container) => ({ container })))}`;
const log = () => host.sh("cat /var/log/web.log");
const lastLine = () => expect.poll(() => host.sh("tail -n 1 /var/log/web.log"), { interval: 50 });
const inside = (script: string) =>
  host.sh("ip netns exec web curl -sS --data-binary @- http://127.0.0.1", { input: script });

async function run(...all: object[]) {
  const report = await host.apply(specOf(...all));
  expect(report.problem).toBeUndefined();
  return report;
}

/** Processes, cgroups, units, and what tend, runc and podman keep. */
const leftovers = () =>
  host.sh(`pgrep -af '[s]upervise|[s]erver.js|[c]onmon|[d]d bs' || :
    find /sys/fs/cgroup /run/runc /run/crun /run/web.pid /var/lib/tend \\
      \\( -name 'tend-web*' -o -name 'libpod-*' -o -name container-web -o -name web.pid \\) 2> /dev/null || :
    systemctl list-units --all --plain --no-legend 'tend-web*'
    podman ps --all --quiet; podman secret ls --noheading`);

describe.each([
  ["without an image", { command: ["node", "server.js"], mounts: MOUNTS }],
  ["from an image", FROM_IMAGE],
])("%s", (_, source) => {
  const limits = { memory: "96Mi", cpu: 0.5, network: "/run/netns/web" };
  const web = { ...FILES, ...source, ...limits, user: UID, cwd: "/app", env: SECRETS };

  test("it serves port 80 in its namespace, with no privilege, and shows no secret", async () => {
    await host.sh("rm -f /var/log/web.log /srv/data/*");
    const { steps } = await host.converge(specOf(web));
    await lastLine().toBe("listening\n");

    const status = await inside("cat /proc/self/status");
    expect(status).toMatch(new RegExp(`^Uid:(\\t${UID}){4}\\nGid:(\\t${UID}){4}$`, "m"));
    expect(status).toMatch(/^CapEff:\t0+\nCapBnd:\t0+\n.*\nNoNewPrivs:\t1\nSeccomp:\t2$/m);
    expect(await inside("uname -n; pwd; getent passwd $(id -u) | wc -l")).toBe("web\n/app\n1\n");
    expect(await inside("printenv WORD KEY")).toBe(`${SECRETS.WORD}\n${SECRETS.KEY}\n`);
    expect(await inside("cat /proc/[0-9]*/comm")).not.toContain("systemd");
    expect(await inside("cat /etc/resolv.conf; echo kept > /run/data/note")).toContain("10.42.0.1");
    expect(await host.sh("cat /srv/data/note")).toBe("kept\n");
    expect(await inside("touch /app/x /usr/x")).toMatch(/^(.*Read-only file system\n){2}$/);
    const unseen = "/var/lib/tend /root /home /srv /run/netns /etc/shadow /etc/ssl/private";
    expect(await inside(`ls -d ${unseen} 2> /dev/null`)).toBe("");

    expect(steps[0].diff + (await host.sh("ps -eww -o args"))).not.toContain("hush");
    const search =
      "grep -rlsD skip hush /var/lib/tend /var/lib/containers /run/{containers,runc,crun}";
    expect((await host.attempt(`runuser -u nobody -- ${search}`)).stdout).toBe("");
  });

  test("its limits hold", async () => {
    const grab = (megabytes: number) => `dd if=/dev/zero of=/dev/null bs=${megabytes}M count=1`;
    const outcomes = await inside(`(${grab(8)}; echo $?; ${grab(200)}; echo $?) 2> /dev/null`);
    expect(outcomes).toBe("0\n137\n");
    const spin = "timeout 0.6 sh -c 'while :; do :; done'";
    const times = await inside(`bash -c "TIMEFORMAT=%P; time (${spin} & ${spin}; wait)"`);
    expect(Number(times)).toBeLessThan(70);
    const mostPids = "cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max 2> /dev/null";
    expect(await inside(mostPids)).toBe("1024\n");
  });

  test("SIGTERM to its pid stops it, and the next run starts it again", async () => {
    await host.sh("kill $(cat /run/web.pid)");
    await lastLine().toBe("tend: was killed by SIGTERM\n");
    expect((await run(web)).steps[0].diff).toContain("-not running");
    await lastLine().toBe("listening\n");
  });

  test("if its successor cannot be executed, it runs again", async () => {
    const { problem } = await host.apply(specOf({ ...web, command: ["no-such-program"] }));
    expect(problem?.message).toMatch(/could not be started\n.*(not found|No such file)/);
    await lastLine().toBe("listening\n");
  });

  test("a prune leaves only the log", async () => {
    await run();
    expect(await log()).toMatch(/listening\ntend: was killed by SIGTERM\n$/);
    await expect.poll(leftovers).toBe("");
  });
});

describe("a shell script", () => {
  const script = (text: string, more = {}) => ({ ...FILES, command: ["sh", "-c", text], ...more });

  test("is nobody by default, with a loopback, a small /tmp and no other place to write", async () => {
    // runc relays each stream by itself, so only lines of the same one keep their order.
    const look = `exec 2>&1; id -un; ls /sys/class/net; cat /proc/sys/net/ipv4/ip_unprivileged_port_start
      head -c 100M /dev/zero > /tmp/big; touch /x; trap '' TERM; echo ready; sleep 60`;
    await host.sh("rm -f /var/log/web.log");
    await run(script(look, { stopTimeout: "200ms" }));
    await lastLine().toBe("ready\n");
    expect(await log()).toMatch(/^nobody\nlo\n0\n.*No space left.*\n.*Read-only.*\nready\n$/);

    await run();
    await lastLine().toBe("tend: was killed by SIGKILL\n");
  });

  test("has both of its streams in the log", async () => {
    await run(script("echo usual; echo unusual >&2; sleep 60"));
    await expect.poll(log).toMatch(/^usual$/m);
    await expect.poll(log).toMatch(/^unusual$/m);
    await run();
  });

  test("outlives the unit that started it, and is given time to stop", async () => {
    const patient = "trap 'sleep 0.1; exit 3' TERM; ls /sys/class/net | grep eth; sleep 60 & wait";
    const book = host.taskBook(specOf(script(patient, { network: "host" })));
    await host.sh(`systemd-run --quiet --wait -E HOME tend apply --local -f ${book}`);
    await lastLine().toBe("eth0\n");
    await host.sh("kill $(cat /run/web.pid)");
    await lastLine().toBe("tend: exited with status 3\n");
    await run();
    await expect.poll(leftovers).toBe("");
  });

  test("follows a namespace that is made anew, and leaves nothing if its helpers were killed", async () => {
    const idle = script("sleep 60", { network: "/run/netns/web" });
    await run(idle);
    await host.sh(`ip netns delete web; ${NAMESPACE}`);
    expect((await run(idle)).steps[0].diff).toContain("-in a network namespace that has been");

    await host.sh("systemctl kill --signal=KILL 'tend-web-*.scope'");
    await run();
    await expect.poll(leftovers).toBe("");
  });

  test("is started again after a power cut, or pruned", async () => {
    const [web, other] = [script("sleep 60"), { name: "other", command: ["sleep", "60"] }];
    await run(web, other);
    await host.cutPower();
    await host.boot();
    const { steps } = await run(other);
    expect(steps.map(({ diff }) => diff?.split("\n")[0])).toEqual([
      "change container other",
      "remove container web",
    ]);
    expect(await host.sh("find /var/lib/tend -name 'container-*' -type d -printf %f")).toBe(
      "container-other",
    );
  });
});

test("says what is missing", async () => {
  const wrong = (more: string) => `container: {name: wrong, command: [sleep, 60], ${more}}`;
  expect(
    await failuresOf(
      host,
      wrong("network: /run/netns/gone"),
      wrong("mounts: [{source: /gone, target: /app}]"),
      wrong("user: ghost"),
      wrong("mounts: [{source: /srv, target: /usr/gone}]"),
      wrong("cwd: /etc/passwd/x"),
    ),
  ).toEqual([
    "there is no network namespace /run/netns/gone",
    "there is no /gone to mount",
    'there is no user "ghost"',
    "there is no /usr/gone to mount on, and /usr is read-only",
    expect.stringMatching(/could not be started\n.*not a directory/i),
  ]);
});
