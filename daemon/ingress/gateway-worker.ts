// A Gateway's thread.
import { parentPort, workerData } from "node:worker_threads";
import type { Log } from "../log.ts";
import type { Question, Report, Result, Task } from "./gateway-messages.ts";
import { Switchboard } from "./switchboard.ts";

const COMPLAIN_EVERY_MS = 1000;

function report(message: Report): void {
  parentPort?.postMessage(message);
}

function logAt(level: keyof Log): Log[keyof Log] {
  return (fields, message) => report({ kind: "log", level, fields, message });
}

const log = {
  debug: logAt("debug"),
  info: logAt("info"),
  warn: logAt("warn"),
  error: logAt("error"),
};
const switchboard: Switchboard = new Switchboard({
  node: (workerData as { node: string }).node,
  log,
  onTried: () => report({ kind: "troubles", troubles: switchboard.troubles }),
  onStir: (token, stir) => report({ kind: "stir", token, stir }),
});

async function perform(task: Task): Promise<Result> {
  if (task.kind === "tally") return switchboard.tally(task.service);
  if (task.kind === "history") return switchboard.history(task.service);
  if (task.kind === "loads") return switchboard.loads();
  if (task.kind === "rest") return switchboard.rest(task.token, task.idleMs);
  if (task.kind === "invoke") return switchboard.invoke(task.invocation);
  if (task.kind === "order") await switchboard.order(task.orders);
  else if (task.kind === "drain") await switchboard.drain(task.token, task.until - Date.now());
  else await switchboard.close();
  return undefined;
}

parentPort?.on("message", ({ id, task }: Question) => {
  void perform(task)
    .then((result) => report({ kind: "done", id, result }))
    .catch((error: unknown) => {
      // Its orders may be half applied, which a new thread puts right.
      log.error({ reason: stackOf(error) }, "the ingress could not do as it was told");
      process.exit(1);
    });
});

// A bug that one request runs into must not end all the others. Deadlines clear up after it.
let complainedAt = -Infinity;
process.on("uncaughtException", (error) => {
  if (performance.now() - complainedAt < COMPLAIN_EVERY_MS) return;
  complainedAt = performance.now();
  log.error({ reason: stackOf(error) }, "a request ran into a bug in the ingress");
});

function stackOf(error: unknown): string {
  return (error instanceof Error ? error.stack : undefined) ?? String(error);
}
