import type { TestHost } from "./host.ts";

/** A host may make no device nodes, and only runc does without. */
const SETTINGS = `[containers]
netns = "host"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
`;

export async function setUpPodman(host: TestHost) {
  await host.write("/etc/containers/containers.conf", SETTINGS);
  await host.sh("mkdir -p /var/lib/containers; mount -t tmpfs tmpfs /var/lib/containers");
}
