import type { TestHost } from "./host.ts";

/** Has systemd take connections on a TCP port. */
export function listenOn(host: TestHost, port: number) {
  const unit = `--unit listen-${port} --socket-property ListenStream=${port}`;
  return host.sh(`systemd-run -q ${unit} sleep 600`);
}

/** Calls TCP ports from a host. `from` is a command to call through, such as nsenter. */
export function caller(host: TestHost, ...from: string[]) {
  const connects = async (address: string, port: number, seconds: string) => {
    const script = `: > /dev/tcp/${address}/${port}`;
    return (await host.run([...from, "timeout", seconds, "bash", "-c", script])).status === 0;
  };
  return {
    /** Patient, since a busy machine may be slow to say yes. */
    reaches: (address: string, port: number) => connects(address, port, "20"),
    /** Brief, since a dropped packet has no answer to wait for. */
    misses: async (address: string, port: number) => !(await connects(address, port, "1")),
  };
}
