import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { MiB } from "../../apis/limits.ts";
import { checkUp } from "../../daemon/doctor/checkup.ts";
import { ofCertificate, ofHost } from "../../daemon/doctor/findings.ts";
import { findOnPath } from "../../daemon/store/etcd/binary-sources.ts";
import { fromDebian } from "../bench/debian.ts";
import { launch, ok, TEND } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { FETCH_TIMEOUT_MS } from "../support/conda.ts";
import { book } from "../support/fleet.ts";
import { Site } from "../support/site.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { httpOf } from "./support.ts";

const cluster = useCluster();

async function findingsOf(operator, ...flags: string[]) {
  const { stdout, status } = await operator.tend(["doctor", "-o", "json", ...flags]);
  const { findings } = JSON.parse(stdout);
  expect(findings.filter(({ remedy }) => !remedy)).toEqual([]);
  expect(status).toBe(Number(findings.some(({ severity }) => severity === "error")));
  // What this machine lacks, or how full it is, is not the tests' doing.
  return findings
    .filter(
      ({ check, severity }) =>
        severity === "error" || !["disk", "programs"].includes(check) || flags.includes("--local"),
    )
    .map(({ check, node = "-", message }) => `${check} ${node}: ${message}`);
}

test("metrics pass promtool, and tell of the cluster", { timeout: FETCH_TIMEOUT_MS }, async () => {
  await cluster.tend(["apply", "-f", "-"], {
    input: book("flawed", { steps: [{ fail: "no", when: "node.name == 'n2'" }] }),
  });
  await cluster.json(["user", "add", "prometheus", "--role", "viewer", "--cluster-wide"]);
  const { token } = await cluster.json(["token", "create", "--user", "prometheus"]);
  const url = `${await httpOf(cluster)}/metrics`;
  const scrape = async () =>
    (await fetch(url, { headers: { authorization: `Bearer ${token}` } })).text();

  await expect
    .poll(scrape)
    .toContain('tend_taskbook_nodes{namespace="default",name="flawed",state="failed"} 1');
  const input = await scrape();
  expect(input.split("\n")).toEqual(
    expect.arrayContaining([
      'tend_object_ready{kind="TaskBook",namespace="default",name="flawed"} 0',
      'tend_runs{namespace="default",phase="failed"} 1',
      'tend_node_up{node="n3"} 1',
      "tend_store_spare_voters 1",
      expect.stringMatching(/^tend_api_calls_total\{method="Health\/Check",code="OK"\} [1-9]/),
    ]),
  );
  const promtool =
    findOnPath("promtool") ??
    join(fromDebian("prometheus", { isAlone: true }).tree, "usr/bin/promtool");
  expect(await launch(promtool, ["check", "metrics"], { input }).ended).toMatchObject({
    status: 0,
    stderr: "",
  });
  await cluster.json(["delete", "taskbook", "flawed"]);
  expect(await scrape()).not.toContain('name="flawed"');
});

describe("completion, in bash,", () => {
  async function complete(line: string) {
    const folder = temporaryFolder();
    const script = `tend() { "$NODE" "$TEND" "$@"; }
source <(tend completion bash)
COMP_WORDS=(tend "$@"); COMP_CWORD=$#
$(complete -p tend | sed 's/.*-F //; s/ .*//'); echo "\${COMPREPLY[*]}"`;
    const env = {
      NODE: process.execPath,
      TEND,
      TEND_CONFIG: cluster.config,
      XDG_CONFIG_HOME: folder,
    };
    return (
      await ok(launch("bash", ["-c", script, "bash", ...line.split(" ")], { env }).ended)
    ).stdout.trim();
  }

  test.each([
    ["res", "resume restore"],
    ["node re", "remove replace"],
    ["backup --t", "--to"],
    ["get -o ", "text json yaml"],
    ["get role", "rolebinding"],
    ["describe -o json node ", "n1 n2 n3"],
    ["node demote ", "n1 n2 n3"],
    ["get runs -n s", "system"],
    ["apply -f ", ""],
    ["exec --all -- ec", ""],
  ])('of "%s" is "%s"', async (line, expected) => {
    expect(await complete(line)).toBe(expected);
  });
});

test("upgrade leaves alone the nodes that were not installed from a package", async () => {
  const { status, stdout } = await cluster.tend(["upgrade", "--nodes", "n1", "-o", "json"]);
  expect([status, JSON.parse(stdout).nodes]).toEqual([1, { n1: "unmanaged" }]);
  expect(await cluster.names("runs", "-n", "system")).toEqual([]);
});

describe("doctor", () => {
  test("finds nothing in a sound cluster, then a lost voter, and then lost quorum", async () => {
    expect(await findingsOf(cluster)).toEqual([]);
    await cluster.dev("kill", "n3");
    await expect
      .poll(() => findingsOf(cluster))
      .toEqual(
        expect.arrayContaining([
          "quorum -: the voter n3 does not answer, and one more would lose quorum",
          `ports n1: it cannot connect to ${cluster.endpoint("n3")}`,
          "nodes n3: n3 is not in touch with the cluster",
        ]),
      );
    await cluster.dev("kill", "n2");
    expect(await findingsOf(cluster)).toEqual([
      "quorum -: quorum is lost, as n2, n3 do not answer",
    ]);
    await cluster.dev("kill", "n1");
    expect(await findingsOf(cluster)).toEqual([
      expect.stringMatching(/^ports -: cannot reach a control peer/),
    ]);

    const { port } = cluster.home("n1").settings;
    const squatter = createServer().listen(port + 2, cluster.address);
    onTestFinished(() => void squatter.close());
    await once(squatter, "listening");
    expect(await findingsOf(cluster, "--local", "--data-dir", cluster.home("n1").folder)).toEqual(
      expect.arrayContaining([
        "nodes n1: its daemon is not running",
        expect.stringContaining(`its port ${port + 2} is in use`),
      ]),
    );
  });

  test("finds a wrong clock and missing programs", async () => {
    const site = await new Site().found(["--store", "embedded"]);
    await site.join("n2", "work");
    const folder = temporaryFolder({
      "late.cjs": "const { now } = Date; Date.now = () => now() - 300_000;",
    });
    site.start("n2", { NODE_OPTIONS: `--require ${join(folder, "late.cjs")}`, PATH: folder });
    await site.untilAlive("n1", "n2");
    const { stdout } = await site.tend(["doctor"]);
    expect(stdout).toMatch(
      /error +clock, n2: its clock is (5m|4m5\ds) behind that of n1\n.*set-ntp/,
    );
    expect(stdout).toContain("programs, n2: it has no systemctl");
  });

  test("says nothing of the certificate of a node that has never run", () => {
    expect(ofCertificate(Date.parse(""), 1000)).toEqual([]);
  });

  test("finds a disk that is nearly full", async () => {
    const checkup = await checkUp(cluster.home("n1"), [], true);
    const expected = { certificateLifeMs: 0, needsEtcd: false, needsGit: false };
    const severityAt = (freeBytes: number) =>
      ofHost({ ...checkup, disk: { ...checkup.disk, freeBytes } }, expected).find(
        ({ check }) => check === "disk",
      )?.severity;
    expect(checkup.disk.freeBytes).toBeGreaterThan(0);
    expect([50, 500, 5000].map((count) => severityAt(count * MiB))).toEqual([
      "error",
      "warning",
      undefined,
    ]);
  });
});
