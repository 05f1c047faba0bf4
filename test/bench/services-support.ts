import { pause } from "../../apis/waiting.ts";
import { TestCluster } from "../support/cluster.ts";

export async function withCluster(flags: string[], use: (cluster: TestCluster) => Promise<void>) {
  const cluster = new TestCluster();
  await cluster.dev("up", "--address", cluster.address, ...flags);
  try {
    await use(cluster);
  } finally {
    await cluster.dev("down");
    cluster.cleanUp();
  }
}

export async function timeUntil(holds: () => Promise<boolean>, since: number) {
  while (!(await holds().catch(() => false))) {
    if (performance.now() - since > 300_000)
      throw new Error(`still not so after five minutes: ${holds}`);
    await pause(50);
  }
  return performance.now() - since;
}
