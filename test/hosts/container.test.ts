import { copyFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ok, ROOT, tend } from "../support/cli.ts";
import { etcdBinary } from "../support/etcd.ts";
import { EXCHANGE, HOST_ADDRESS, useHost } from "./support/host.ts";
import { setUpPodman } from "./support/podman.ts";

const host = useHost();

/** No image can be pulled here, so the base is made of the host's programs and their libraries. */
const BASE = `mkdir -p /run/base/usr/bin /run/base/usr/lib /run/base/usr/lib64 /run/base/tmp; cd /run/base; chmod 1777 tmp
for folder in bin lib lib64; do ln -s usr/$folder $folder; done
for program in ${process.execPath} ${EXCHANGE}/etcd $(which sh env git ssh chmod mkdir ln install uname tr sleep date); do
  cp $program usr/bin/
  for library in $(ldd $program | grep -o '/[^ ]*'); do mkdir -p .$(dirname $library); cp -n $library .$library; done
done
tar -c . | podman import - localhost/base`;

test("the Containerfile builds on a given base, and its peer keeps its cluster from run to run", async () => {
  cpSync(join(ROOT, "deploy"), join(host.exchange, "deploy"), { recursive: true });
  copyFileSync(await etcdBinary(), join(host.exchange, "etcd"));
  await ok(tend(["pack", join(host.exchange, "deploy", "tend.tar.gz")]));
  await setUpPodman(host);
  await host.sh("mkdir /run/tickets");
  await host.sh(BASE);
  await host.sh(
    `podman build --pull-never --isolation chroot --network host --ulimit nofile=4096:4096 --build-arg BASE=localhost/base -t tend ${EXCHANGE}/deploy`,
  );

  // As confined as the StatefulSet has it.
  const run = `podman run -d --name peer --read-only --cap-drop all -v data:/var/lib/tend -v /run/tickets:/run/tend:ro -e TEND_NAME=peer -e TEND_ADDRESS=${HOST_ADDRESS} tend`;
  await host.sh(run);
  await expect
    .poll(() => host.sh("podman logs peer 2>&1"), { interval: 250 })
    .toContain("Waiting for a join token");
  await host.write("/run/tickets/ticket", "init 2020-01-31\n");
  expect((await host.sh("podman wait peer")).trim()).toBe("1");
  await host.sh("date -u '+init %F' > /run/tickets/ticket; podman start peer");
  const health = async () =>
    (await host.attempt(`curl -sk https://${HOST_ADDRESS}:7423/healthz`)).stdout;
  await expect.poll(health, { timeout: 60_000, interval: 250 }).toBe("ok\n");
  await host.sh(
    "podman exec peer tend user rescue /var/lib/tend/admin.yaml; podman cp peer:/var/lib/tend/admin.yaml /root/",
  );
  const operator = (script: string) =>
    host.sh(script, { env: { TEND_CONFIG: "/root/admin.yaml" } });
  await operator("tend user add kept");

  await host.sh("podman stop peer");
  expect(await host.sh("podman inspect peer --format '{{.State.ExitCode}} {{.Config.User}}'")).toBe(
    "0 1000:1000\n",
  );
  await host.sh(`podman rm peer; ${run}`);
  await expect.poll(health, { timeout: 60_000, interval: 250 }).toBe("ok\n");
  expect(await operator("tend get users")).toContain("kept");
});
