// The entry point of the engine's thread. It answers one request at a time.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { Fleet } from "../../apis/fleet.ts";
import { MiB } from "../../apis/limits.ts";
import type { TendObject } from "../../apis/object.ts";
import { asProblem } from "../../apis/problem.ts";
import type { Progress } from "../../apis/report.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { checkObjects } from "../../engine/check-objects.ts";
import { Engine } from "../../engine/engine.ts";
import { inputsOf, taskBookOf } from "../../engine/from-objects.ts";
import type { JobResult, TaskBook } from "../../engine/job.ts";
import { MODULES } from "../../modules/index.ts";
import type { AssignedInputs } from "../runs/dispatch.ts";
import type { PinnedBook } from "../runs/pins.ts";
import { parseRecord, type Body } from "../state/records.ts";
import type * as messages from "./engine-messages.ts";

const HEARTBEAT_EVERY_MS = 1000;
const PROGRESS_EVERY_MS = 100;

const { node, stateFolder, contentFolder } = workerData as messages.ThreadSettings;
const engine = new Engine({ modules: MODULES, stateFolder });
/** The engine keeps a TaskBook compiled for as long as it is the same object. */
const taskBooks = new LRUCache<string, { taskBook: TaskBook; overrides: string }>({
  max: 50,
  maxSize: 4 * MiB,
});
let aborter = new AbortController();

parentPort?.on("message", (message: messages.ToThread) => {
  if (message.kind === "abort") return aborter.abort();
  aborter = new AbortController();
  const heartbeat = setInterval(send, HEARTBEAT_EVERY_MS, { kind: "heartbeat" });
  void answerTo(message)
    .then((answer) => send({ kind: "answer", answer }))
    .catch((error: unknown) => send({ kind: "problem", problem: asProblem(error).toData() }))
    .finally(() => clearInterval(heartbeat));
});

function send(message: messages.FromThread): void {
  parentPort?.postMessage(message);
}

async function answerTo(request: messages.Request): Promise<messages.Answers[typeof request.kind]> {
  switch (request.kind) {
    case "check": {
      const objects = request.objects.map(({ kind, name, body }) => objectOf(kind, name, body));
      return checkObjects(objects, request.contents, MODULES);
    }
    case "run":
      return run(request);
    case "interrupted":
      return engine.interrupted(request.journalKey);
  }
}

async function run(request: messages.RunRequest): Promise<JobResult> {
  const { taskBook, overrides } = loadTaskBook(request.taskBook);
  const { nodes, groups, variables, vars = "" } = parseRecord<AssignedInputs>(request.inputs);
  const inputs = inputsOf(
    Fleet.withMembers(nodes, groups),
    node,
    variables.map(({ name, body }) => objectOf("Variable", name, body)),
    new Map([...decodeMap(overrides), ...decodeMap(vars)]),
  );

  const progress = new ProgressThrottle();
  try {
    return await engine.run(
      { ...request, taskBook, inputs },
      {
        signal: aborter.signal,
        onProgress: (latest) => progress.update(latest),
        onProcess: (pid, isRunning) => send({ kind: "process", pid, isRunning }),
      },
    );
  } finally {
    progress.stop();
  }
}

function loadTaskBook(digest: string): { taskBook: TaskBook; overrides: string } {
  const known = taskBooks.get(digest);
  if (known) return known;

  const contentOf = (name: string): Buffer => readFileSync(join(contentFolder, name));
  const bytes = contentOf(digest);
  const pinned = parseRecord<PinnedBook>(bytes);
  const object = objectOf("TaskBook", pinned.name, pinned, pinned.namespace);
  const loaded = { taskBook: taskBookOf(object, contentOf), overrides: pinned.overrides ?? "" };
  taskBooks.set(digest, loaded, { size: bytes.length });
  return loaded;
}

function objectOf(kind: string, name: string, body: Body, namespace?: string): TendObject {
  const metadata = { name, namespace, labels: {}, annotations: {} };
  return { kind, metadata, spec: decodeMap(body.spec), files: body.files, source: body.source };
}

/** A timer alone would not do: steps that never wait leave it no turn to fire. */
class ProgressThrottle {
  private sentAt = performance.now();
  private timer: NodeJS.Timeout | undefined;
  private latest: Progress | undefined;

  update(progress: Progress): void {
    this.latest = progress;
    if (performance.now() - this.sentAt >= PROGRESS_EVERY_MS) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), PROGRESS_EVERY_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private flush(): void {
    this.stop();
    this.sentAt = performance.now();
    if (this.latest) send({ kind: "progress", progress: this.latest });
  }
}
