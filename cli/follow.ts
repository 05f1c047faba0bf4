import { DEFAULT_NAMESPACE, type Reference } from "../apis/object.ts";
import type { RunReport } from "../apis/report.ts";
import type { Client } from "../client/client.ts";
import { EXIT } from "./exit.ts";
import type { RunPrinter } from "./output/run-printer.ts";
import { remark } from "./output/terminal.ts";

/** One connection carries only so many streams. */
const FOLLOWED_AT_ONCE = 50;

type Run = Pick<Reference, "namespace" | "name">;

/** Shows runs until they have all ended. Ctrl-C only stops the showing. */
export async function followRuns(client: Client, runs: Run[], printer: RunPrinter): Promise<void> {
  const detach = (): void => {
    printer.close();
    for (const { namespace, name } of runs) {
      const flag = namespace === DEFAULT_NAMESPACE ? "" : ` -n ${namespace}`;
      remark(`${name} goes on in the cluster. Follow it with "tend wait ${name}${flag}".`);
    }
    process.exit(EXIT.interrupted);
  };

  const reports: RunReport[] = [];
  const waiting = runs.entries();
  const followEach = async (): Promise<void> => {
    for (const [index, run] of waiting) reports[index] = await client.follow(run, printer.update);
  };
  process.once("SIGINT", detach);
  try {
    await Promise.all(Array.from({ length: FOLLOWED_AT_ONCE }, followEach));
  } finally {
    process.off("SIGINT", detach);
    printer.close();
  }
  await printer.finish(reports);
}

/** What `--no-wait` can say of a run. */
export function justStarted({ namespace, name }: Run, taskBook: string): RunReport {
  return { name, namespace, taskBook, status: "pending", nodes: {} };
}
