import { beforeAll, expect, test } from "vitest";
import { offerPackages } from "../support/apt-repository.ts";
import { statusOf } from "../support/debs.ts";
import { HOST_ADDRESS, useHost } from "../support/host.ts";
import { including, PACKAGES } from "./support.ts";

const host = useHost();
beforeAll(() => offerPackages(host, PACKAGES));

/** Gives the port to a program that goes by this name, and returns once it has it. */
async function hold(name: string, type: "STREAM" | "DGRAM", address: string) {
  await host.sh(`cp /usr/bin/python3 /opt/${name}`);
  const program = `import socket, time
held = socket.socket(type=socket.SOCK_${type})
held.bind((${address}))
${type === "STREAM" ? "held.listen()" : ""}
open("/run/${name}.holds", "w")
time.sleep(600)`;
  await host.write(`/run/${name}.py`, program);
  await host.sh(`systemd-run -q --unit held-${name} /opt/${name} /run/${name}.py`);
  await expect.poll(() => host.sh(`ls /run`), { interval: 50 }).toContain(`${name}.holds`);
}

test("a work node can run a container with crun, and a control peer has a time daemon", async () => {
  const steps = [
    { include: "tend/role-control" },
    { include: "tend/role-work", vars: { images: true } },
    {
      container: {
        name: "hello",
        command: ["sh", "-c", "id -un; sleep 60"],
        log: "/run/hello.log",
      },
    },
  ];
  await host.converge(`steps: ${JSON.stringify(steps)}`);
  await expect.poll(() => host.sh("cat /run/hello.log")).toBe("nobody\n");
  expect(await host.sh("crun list")).toMatch(/tend-hello-.* running/);
  for (const name of ["systemd-timesyncd", "catatonit"]) {
    expect(await statusOf(host, name)).toContain("install ok installed");
  }
});

test("tend/role-ingress raises limits, lowers none, and names whoever else holds a port", async () => {
  await host.sh("cd /proc/sys/net; echo 20000 > core/somaxconn; echo 9 > ipv4/tcp_max_syn_backlog");
  await hold("tend", "STREAM", '"0.0.0.0", 80');
  await host.converge(including("role-ingress", {}));
  const keys = "core/somaxconn ipv4/tcp_max_syn_backlog ipv4/tcp_tw_reuse";
  expect(await host.sh(`cd /proc/sys/net; cat ${keys}`)).toBe("20000\n8192\n1\n");

  await hold("nginx", "STREAM", '"0.0.0.0", 443');
  const { problem } = await host.apply(including("role-ingress", {}));
  expect(problem?.message).toMatch(/nginx \(process \d+\) holds port 443/);
});

test("tend/role-dns lets a resolver stay on loopback, and none on the node's address", async () => {
  const spec = including("role-dns", { address: HOST_ADDRESS, buffer_bytes: 2 ** 26 });
  await hold("resolved", "DGRAM", '"127.0.0.53", 53');
  await host.converge(spec);
  expect(await host.sh("cat /etc/sysctl.d/99-tend.conf")).toContain("rmem_max = 67108864");

  await hold("dnsmasq", "DGRAM", `"${HOST_ADDRESS}", 53`);
  expect((await host.apply(spec)).problem?.message).toMatch(/dnsmasq .* holds port 53/);
});
