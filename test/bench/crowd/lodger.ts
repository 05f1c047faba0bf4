// Stands in for `node:worker_threads` where a daemon starts an engine, since 2,000 threads would
// take some 40 GB. Each engine gets a channel of its own to the one thread that its process has.
import { EventEmitter } from "node:events";
import { MessageChannel, Worker as Thread, type WorkerOptions } from "node:worker_threads";

/** Hundreds that took turns step by step would each think itself slow, and report at every step. */
const RUNS_AT_ONCE = 4;
const REASSURE_EVERY_MS = 30_000;

let house: Thread | undefined;
const running = new Set<Worker>();
const waiting = new Map<Worker, () => void>();

function admit() {
  for (const [worker, start] of waiting) {
    if (running.size >= RUNS_AT_ONCE) return;
    waiting.delete(worker);
    running.add(worker);
    start();
  }
}

// One that waits its turn is not stuck.
setInterval(() => {
  for (const worker of waiting.keys()) worker.emit("message", { kind: "heartbeat" });
}, REASSURE_EVERY_MS);

export class Worker extends EventEmitter {
  private readonly port;

  constructor(_file: string, { workerData }: WorkerOptions) {
    super();
    const { port1, port2 } = new MessageChannel();
    house ??= new Thread(new URL("engines.cjs", import.meta.url));
    house.postMessage({ port: port2, workerData }, [port2]);
    this.port = port1.on("message", (message) => {
      const isLast = message.kind === "answer" || message.kind === "problem";
      if (isLast && running.delete(this)) admit();
      this.emit("message", message);
    });
  }

  postMessage(message: { kind: string }) {
    if (message.kind !== "run") return this.port.postMessage(message);
    waiting.set(this, () => this.port.postMessage(message));
    admit();
  }

  terminate() {
    this.port.close();
    waiting.delete(this);
    if (running.delete(this)) admit();
    return Promise.resolve(0);
  }
}
