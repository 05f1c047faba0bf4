import type { TestHost } from "../support/host.ts";

/** One list for all these tests, so that it is fetched once. */
export const PACKAGES = [
  "catatonit",
  "crun",
  "nftables",
  "nginx",
  "openssh-server",
  "sudo",
  "systemd-timesyncd",
  "unattended-upgrades",
];

/** The spec of a TaskBook that includes a standard one, once for each set of params. */
export function including(name: string, ...params: object[]) {
  return `steps: ${JSON.stringify(params.map((vars) => ({ include: `tend/${name}`, vars })))}`;
}

/** Makes /root/NAME, and gives its public half. */
export async function makeKey(host: TestHost, name: string) {
  const script = `ssh-keygen -q -t ed25519 -N '' -f /root/${name}; cat /root/${name}.pub`;
  return (await host.sh(script)).trim();
}

/** Logs in with the key /root/KEY, and runs a command. */
export function ssh(host: TestHost, key: string, destination: string, command: string) {
  const options = ["BatchMode=yes", "StrictHostKeyChecking=accept-new", "LogLevel=ERROR"];
  const flags = [...options.map((option) => `-o${option}`), "-i", `/root/${key}`];
  return host.run(["ssh", "-F/dev/null", ...flags, destination, command]);
}
