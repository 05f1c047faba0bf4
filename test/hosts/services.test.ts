// One cluster goes through all of these in order. n1 and n2 are the Zone fra, and n3 is hel.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ok, ROOT } from "../support/cli.ts";
import { Workshop } from "../support/functions.ts";
import { manifest } from "../support/manifests.ts";
import { ask, HOST, Load } from "../support/services.ts";
import { useIsolatedCluster } from "./support/cluster.ts";
import { setUpPodman } from "./support/podman.ts";

const NETWORK = { target: { all: true }, cidr: "10.42.0.0/16", serviceCidr: "10.30.0.0/16" };
const N3 = "10.99.0.13";
const cluster = useIsolatedCluster();
const shop = new Workshop(cluster);

const result = async (node: string, path: string) => (await ask(shop.door(node), path)).result;
const onN3 = async (script: string) => (await cluster.host("n3").attempt(script)).stdout.trim();
const askOnN3 = async (query = "") =>
  JSON.parse((await onN3(`curl -s -m 3 -d x -H 'Host: ${HOST}' '${N3}/web${query}'`)) || "{}");
const digOnN3 = () => onN3(`dig +short +tries=1 +time=1 @${N3} mem.eu.multi.example.net`);

beforeAll(async () => {
  const secret = { target: { all: true }, values: { key: "open-sesame-42" } };
  await shop.open(manifest("Network", "apps", NETWORK), manifest("Secret", "api", secret));
  await ok(cluster.tend(["apply", "-f", join(ROOT, "examples", "two-zones", "zones.yaml")]));
});

test("instances are confined containers, which reach one another on their Network", async () => {
  await shop.versions("db", { 1: {} });
  await shop.versions("web", { 1: { secrets: ["api"] }, 2: {} });
  const web = { network: "apps", uses: ["db"], traffic: { 1: 100 }, scale: { min: 2 } };
  const db = { domain: undefined, network: "apps", port: 5432, placement: { zone: "fra" } };
  await Promise.all([ok(shop.serve("db", db)), ok(shop.serve("web", web))]);

  const { instances, addresses } = await shop.status("web");
  const inContainer = { isolation: "container", address: expect.stringMatching(/^10\.42\./) };
  expect(instances).toMatchObject([inContainer, inContainer]);
  const own = await ask(shop.door("n3"), "/web?read=/run/secrets/api/key");
  expect(own.result).toBe("open-sesame-42");
  expect(await result("n3", "/web?read=/var/lib/tend/node/node.json")).toBeNull();
  const other = await result(
    "n3",
    "/web?call=http://db.default.local:5432/?read=/run/secrets/api/key",
  );
  expect(other.result).toBeNull();
  expect(new Set([0, own.uid, other.uid]).size).toBe(3);
  expect(await onN3(`curl -s -m 3 ${addresses?.closest}`)).toContain(
    `"instance":"${own.instance}"`,
  );

  expect((await ask(shop.door("n3"), "/web?hog", { method: "POST" })).status).toBe(502);
  const restarts = async () => (await shop.status("web")).instances.map((it) => it.restarts).sort();
  await expect.poll(restarts).toEqual([0, 1]);
  expect((await cluster.tend(["logs", "service/web"])).stdout).toContain("killed by SIGKILL");
});

test("a deploy and a restart of a work node's unit fail no request, and the hop is encrypted", async () => {
  await shop.versions("far", { 1: {} });
  shop.removeLater("far");
  await ok(shop.serve("far", { placement: { zone: "hel" } }));
  const capture = cluster
    .host("n3")
    .launch(["tcpdump", "-lAni", "eth0", "-c", "200", "port", "7426"]);
  const load = new Load([shop.door("n1")], "/far");
  const { stdout: packets } = await capture.ended;
  expect(packets).toContain(`> ${N3}.7426`);
  expect(packets).not.toMatch(/an order|"version"/);

  const webLoad = new Load([shop.door("n2")], "/web");
  const { addresses } = await shop.status("web");
  const calls = onN3(
    `for n in $(seq 40); do curl -s -m 20 ${addresses?.roundRobin}/?take=5000 >/dev/null || echo lost & sleep 0.1; done; wait`,
  );
  await cluster.json(["deploy", "web@2"]);
  expect(await calls).toBe("");
  await expect.poll(() => shop.layout("web"), { timeout: 20_000 }).toMatch(/^2@n\d 2@n\d$/);
  await cluster.host("n3").sh("systemctl restart tend");
  const { count } = load;
  await expect.poll(() => load.count).toBeGreaterThan(count + 20);
  expect([...(await load.stop()).failures, ...(await webLoad.stop()).failures]).toEqual([]);
  expect((await shop.status("far")).instances).toMatchObject([{ number: 1, restarts: 0 }]);
});

test("Functions are built and run in confined containers, from the pool or on a Network", async () => {
  await Promise.all([
    shop.deploy("pooled"),
    shop.deploy("linked", { network: "apps", memory: "64Mi" }),
  ]);
  const pooled = await shop.call("/pooled?read=/var/lib/tend/node/node.json");
  expect(pooled).toMatchObject({ status: 200, result: null });
  const linked = await shop.call("/linked?call=http://db.default.local:5432/");
  expect(linked.result).toMatchObject({ version: "1" });
  expect(new Set([0, pooled.uid, linked.uid]).size).toBe(3);

  expect((await shop.call("/linked?hog")).status).toBe(502);
  expect((await shop.call("/linked")).status).toBe(200);
  await expect
    .poll(() => shop.state("linked"))
    .toMatchObject({ instances: [{ isolation: "container", restarts: 1 }] });
});

test("an image runs under podman", async () => {
  const host = cluster.host("n3");
  await setUpPodman(host);
  // No image can be pulled here, so this one is made of the host's sh and perl.
  await host.sh(`mkdir -p /run/image/bin; cd /run/image
    cp --parents -L /bin/sh /usr/bin/perl $(ldd /usr/bin/perl | grep -o '/[^ ]*') .
    tar -c . | podman import --quiet - localhost/tiny`);
  const script = `socket(S, 2, 1, 0); bind(S, pack("SnNx8", 2, $ENV{PORT}, 0)) or die $!; listen(S, 9);
    $SIG{PIPE} = "IGNORE";
    while (accept(C, S)) { sysread(C, $_, 9999); syswrite(C, "HTTP/1.0 200 OK\\r\\n\\r\\nuser $<"); close(C) }`;
  const component = { service: "boxed", version: "1", image: "localhost/tiny" };
  await cluster.apply(
    manifest("Component", "boxed", { ...component, command: ["/usr/bin/perl", "-e", script] }),
  );
  await ok(shop.serve("boxed", { network: "apps", placement: { zone: "hel" } }));
  expect((await ask(shop.door("n1"), "/boxed")).text).toMatch(/^user 19\d{8}$/);

  await cluster.json(["delete", "service", "boxed"]);
  await expect.poll(() => onN3("podman ps -aq; ip netns | wc -l")).toBe("1");
});

test("a Zone that is cut off answers, and restarts its instances, also after a reboot", async () => {
  expect(await digOnN3()).toMatch(/203\.0\.113\.[12]/);
  await cluster.dev("cut", "n3");
  await expect.poll(digOnN3).toBe("203.0.113.3");
  const { instance } = await askOnN3();
  await askOnN3("?exit").catch(() => undefined);
  await expect.poll(askOnN3).toMatchObject({ version: "2", instance });

  await onN3("systemctl restart tend");
  await expect.poll(askOnN3).toMatchObject({ version: "2", instance });
  await expect.poll(() => shop.layout("web")).toBe("2@n1 2@n2");
  await cluster.host("n3").reboot();
  await expect.poll(askOnN3, { timeout: 40_000 }).toMatchObject({ version: "2", instance });
  await expect.poll(digOnN3).toBe("203.0.113.3");
  expect(cluster.node("n3").isCut).toBe(true);

  await cluster.dev("heal", "n3");
  await expect.poll(() => onN3("ip netns"), { timeout: 40_000 }).toBe("");
  expect((await askOnN3()).instance).not.toBe(instance);
});
