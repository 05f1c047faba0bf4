// Runs test/chaos in a mount namespace of its own, so that the nodes' small disks end with it.
import { prepareMachine } from "./hosts.mjs";
import { run, setUp } from "./project.mjs";

const args = process.argv.slice(2);
const needsHosts = !args.some((arg) => /^(--check|--help|-h)\b/.test(arg));
if (needsHosts) prepareMachine(["git", "iproute2", "runc", "systemd"]);
setUp();

const harness = [process.execPath, "--import=tsx", "test/chaos/main.ts", ...args];
const [program, ...rest] = needsHosts ? ["unshare", "--mount", ...harness] : harness;
run(program, rest);
