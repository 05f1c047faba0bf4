import { send } from "../../../cli/dev/processes.ts";
import type { Fault } from "./fault.ts";

export const powerCut: Fault = async ({ testbed, node }) => {
  await testbed.node(node).kill();
  return { mend: () => testbed.dev.start([testbed.node(node)]) };
};

/** Only the daemon is killed. Its commands and its etcd go on, and systemd starts the next. */
export const crash: Fault = ({ testbed, node }) => {
  const { pid } = testbed.node(node);
  if (pid !== undefined) send(pid, "SIGKILL");
  return { mend() {} };
};

export const freeze: Fault = ({ testbed, node }) => {
  testbed.node(node).signal("SIGSTOP");
  return { mend: () => testbed.node(node).signal("SIGCONT") };
};
