// Whether the store and the daemons level off under a steady flood of Events.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { MiB } from "../../apis/limits.ts";
import { object } from "../support/manifests.ts";
import { withCluster } from "./cluster.ts";

const NODES = ["n1", "n2", "n3"];
const MINUTES = Number(process.env.BENCH_MINUTES ?? 10);
const A_SECOND = 200;
const TICK_MS = 50;
const MOST_IN_FLIGHT = 500;

function residentMiB(folder: string, node: string) {
  const pid = readFileSync(join(folder, "cluster", "nodes", node, "daemon.pid"), "utf8").trim();
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export function measureFlood() {
  return withCluster(NODES.length, async ({ folder, client }) => {
    const counting = { event: "load/*", count: 1000, within: "1m", steps: [{ log: "busy" }] };
    await client.create(object("Trigger", "busy", counting));
    const tally = { sent: 0, stored: 0, refused: 0 };
    const emit = (index: number) =>
      client
        .emit({
          type: "load/high",
          node: NODES[index % NODES.length],
          data: { index, note: "x".repeat(200) },
        })
        .then(
          () => (tally.stored += 1),
          () => (tally.refused += 1),
        );

    console.log("\n| Minute | Events a second | Refused | Kept | Store | Daemons' memory |");
    console.log("| --- | --- | --- | --- | --- | --- |");
    const start = performance.now();
    for (let minute = 1; minute <= MINUTES; minute++) {
      const before = tally.stored;
      while (performance.now() - start < minute * 60_000) {
        const due = ((performance.now() - start) / 1000) * A_SECOND;
        const mayGo = () => tally.sent - tally.stored - tally.refused < MOST_IN_FLIGHT;
        while (tally.sent < due && mayGo()) void emit(tally.sent++);
        await delay(TICK_MS);
      }
      const rate = (tally.stored - before) / 60;
      const [{ store }, { items }] = await Promise.all([
        client.status(),
        client.list({ kind: "Event" }),
      ]);
      const size = (Number(store?.sizeBytes) / MiB).toFixed(1);
      const memory = NODES.map((node) => residentMiB(folder, node).toFixed(0)).join(", ");
      const cells = [
        minute,
        rate.toFixed(0),
        tally.refused,
        items.length,
        `${size} MiB`,
        `${memory} MiB`,
      ];
      console.log(`| ${cells.join(" | ")} |`);
    }
  });
}
