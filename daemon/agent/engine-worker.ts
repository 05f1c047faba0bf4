// The entry point of the engine's thread. It answers one request at a time.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { Fleet } from "../../apis/fleet.ts";
import { MiB } from "../../apis/limits.ts";
import type { Plea, Reply } from "../../apis/pleas.ts";
import { asProblem, throwIfAny } from "../../apis/problem.ts";
import { noSteps, type Progress } from "../../apis/report.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { Sighting } from "../../engine/beacons/findings.ts";
import { probe } from "../../engine/beacons/probe.ts";
import { witnessFor } from "../../engine/beacons/witness.ts";
import { unknownTags } from "../../engine/check-tags.ts";
import { serve } from "../../engine/delegation/guest.ts";
import { renderDescriptions } from "../../engine/descriptions.ts";
import { listDrift } from "../../engine/drift/listing.ts";
import { forgetOrphans } from "../../engine/ownership/forgetting.ts";
import { Engine, type RunOptions } from "../../engine/engine.ts";
import { sharedFact } from "../../engine/facts/sharing.ts";
import { inputsOf, taskBookOf } from "../../engine/from-objects.ts";
import { Inquiry } from "../../engine/inquiry.ts";
import type { Inputs, TaskBook } from "../../engine/job.ts";
import { withLoggedOutput } from "../../engine/log/logged-modules.ts";
import { logged } from "../../engine/log/logged-run.ts";
import { bookIdOf } from "../../engine/ownership/model.ts";
import type { ReadOptions } from "../../engine/run/options.ts";
import { judgeEvents, webhookBody } from "../../engine/sifting.ts";
import { shownByRoles } from "../../engine/shown-by-roles.ts";
import { MODULES } from "../../modules/index.ts";
import type { AssignedInputs } from "../runs/briefing.ts";
import { withoutSteps, type PinnedBook } from "../runs/pins.ts";
import { ParsedInputs } from "../runs/shared-inputs.ts";
import { isSecretRead } from "../secrets/pinned.ts";
import { objectOf, parseRecord, type Body } from "../state/records.ts";
import { lookOut } from "./beacons/looking-out.ts";
import { DaemonLink } from "./daemon-link.ts";
import type * as messages from "./engine-messages.ts";
import { KeeperSession } from "./keeper-session.ts";
import { provenanceOf } from "./provenance.ts";
import { provision } from "./provisioning.ts";
import { CommandNote } from "./stragglers.ts";

const HEARTBEAT_EVERY_MS = 10_000;
const PROGRESS_EVERY_MS = 250;

const { node, stateFolder, contentFolder } = workerData as messages.ThreadSettings;
const settings = { modules: MODULES.map(withLoggedOutput), stateFolder };
const engine = new Engine(settings);
const daemon = new DaemonLink(send);
const witness = witnessFor(daemon);
/** The engine keeps a TaskBook compiled for as long as it is the same object. */
const taskBooks = new LRUCache<string, { taskBook: TaskBook; pinned: PinnedBook }>({
  max: 50,
  maxSize: 4 * MiB,
});
const sharedInputs = new ParsedInputs();
let aborter = new AbortController();
const stopper = new AbortController();
let commandNote: CommandNote | undefined;
let keeping: KeeperSession | undefined;

parentPort?.on("message", (message: messages.ToThread) => {
  if (message.kind === "reply") return daemon.receive(message);
  if (message.kind === "suspend") return stopper.abort();
  if (message.kind === "orders") return void keeping?.obey(message);
  if (message.kind === "abort") {
    aborter.abort();
    return daemon.abandon();
  }
  aborter = new AbortController();
  commandNote = message.commandNote ? new CommandNote(message.commandNote) : undefined;
  const heartbeat = setInterval(send, HEARTBEAT_EVERY_MS, { kind: "heartbeat" });
  void answerTo(message)
    .then((answer) => send({ kind: "answer", answer }))
    .catch((error: unknown) => send({ kind: "problem", problem: asProblem(error).toData() }))
    .finally(() => clearInterval(heartbeat));
});

function askFor(taskBook: string, plea: Plea): Promise<Reply> {
  return daemon.ask(plea, taskBook);
}

function send(message: messages.FromThread): void {
  parentPort?.postMessage(message);
}

async function answerTo(request: messages.Request): Promise<messages.Answers[typeof request.kind]> {
  switch (request.kind) {
    case "check": {
      // It sets up the schema of every kind, which costs a thread more than the engine itself.
      const { checkObjects } = await import("../../engine/check.ts");
      const objects = request.objects.map(({ kind, name, body }) => objectOf(kind, name, body));
      return checkObjects(objects, request.contents, MODULES);
    }
    case "roleValues":
      return roleValuesOf(request);
    case "judge":
      return judgeEvents(specOf(request.trigger), request.events.map(decodeMap));
    case "word":
      return webhookBody(specOf(request.trigger), decodeMap(request.event));
    case "describe":
      return request.subjects.map((it) => renderDescriptions(it.texts, decodeMap(it.variables)));
    case "run":
      return run(request);
    case "interrupted":
      return engine.interrupted(request.journalKey);
    case "inquiry":
      return inquire(request);
    case "serve": {
      const { job, from, isPlan, groups, commission } = request;
      const { taskBook } = loadTaskBook(request.taskBook);
      const guest = {
        node,
        series: `${job}/${from}`,
        isPlan,
        taskBook,
        groups: Object.fromEntries(groups),
      };
      return serve({ ...guest, commission: parseRecord(commission) }, engine.estate, readOptions());
    }
    case "fact":
      return encodeValue(await sharedFact(request.name, aborter.signal));
    case "depart": {
      const job = { ...request, successors: request.successors.map((it) => decodeMap(it)) };
      return engine.depart(job, { ...readOptions(), onProgress: () => undefined });
    }
    case "provision":
      return provision(engine, node, request, { signal: aborter.signal, onProcess });
    case "drift":
      return listDrift(engine.estate, request, readOptions());
    case "forget":
      return forgetOrphans(engine.estate, request);
    case "probe":
      return look(request);
    case "lookOut":
      return lookOut(request.posts, aborter.signal, (message) =>
        send({ kind: "lookout", message }),
      );
    case "keep":
      keeping = new KeeperSession(settings, { ...readOptions(), askFor, witness }, (it) =>
        send({ kind: "keeper", ...it }),
      );
      return keeping.run();
  }
}

function roleValuesOf({
  book,
  contents,
}: messages.RoleValuesRequest): messages.Answers["roleValues"] {
  const object = objectOf("TaskBook", book.name, book, book.namespace);
  const files = shownByRoles(
    taskBookOf(object, (digest) => contents.get(digest)),
    MODULES,
  );
  return files.map(({ values, ...rest }) => ({
    ...rest,
    text: encodeValue(values.value),
    source: values.source,
  }));
}

async function run(request: messages.RunRequest): Promise<messages.Answers["run"]> {
  const progress = new ProgressThrottle();
  const onProgress = (latest: Progress): void => progress.update(latest);
  const options = {
    ...readOptions(),
    onProgress,
    witness: request.isTriggered ? witness : undefined,
    background: request.isBackground ? daemon : undefined,
  };
  const work = (given: RunOptions): Promise<messages.Answers["run"]> => runJob(request, given);
  const running = request.isPlan
    ? work(options)
    : logged({ ...request, stateFolder }, options, work);
  return running.finally(() => progress.stop());
}

async function runJob(
  request: messages.RunRequest,
  options: RunOptions,
): Promise<messages.Answers["run"]> {
  const { taskBook, pinned } = loadTaskBook(request.taskBook);
  const own = parseRecord<AssignedInputs>(request.inputs);
  const assigned = Object.assign(own, sharedInputs.fieldsOf(request.shared));
  const { tags, skipTags, isAside, isAsked, retries, series, rivals, reverts, after } = assigned;
  if (reverts) {
    const { run: name, hadChanged } = reverts;
    const job = { ...request, taskBook: bookIdOf(taskBook), reverts: name, hadChanged };
    return { report: await engine.revert(job, options), reads: [], observations: [] };
  }

  // Those of an apply may be meant for another of its TaskBooks, and the CLI has checked them.
  if (isAside) throwIfAny(unknownTags(assigned, [taskBook], MODULES));
  const successors = assigned.successors?.map((spec) => decodeMap(spec));
  const isRival = (other: string): boolean => rivals?.includes(other) ?? true;
  const job = { ...request, taskBook, inputs: inputsFor(pinned, assigned), isRival, successors };
  const provenance = provenanceOf(pinned, assigned, node);
  const result = await engine.run(
    {
      ...job,
      provenance,
      tags,
      skipTags,
      isAsked,
      retries,
      series,
      after,
      isResumable: !request.isPlan,
    },
    options,
  );
  if (request.isPlan || isAside || result.observations.length === 0) return result;
  const inputs = JSON.stringify({ ...assigned, successors: undefined, secretViews: undefined });
  const inquiry = {
    run: request.run,
    isPlan: false,
    book: withoutSteps(pinned),
    inputs,
    names: [],
    needsSecrets: result.reads.some(isSecretRead),
  };
  return { ...result, inquiry };
}

async function inquire(request: messages.InquiryRequest): Promise<messages.Answers["inquiry"]> {
  const { book, names } = request;
  const job = { ...request, ...variablesOf(book, request.inputs) };
  const inquiry = new Inquiry(job, settings, readOptions());
  const outcomes: messages.Answers["inquiry"]["outcomes"] = [];
  for (const name of names) {
    const outcome = await inquiry.valueOf(name);
    outcomes.push("value" in outcome ? { value: encodeValue(outcome.value) } : outcome);
  }
  return { outcomes, observations: inquiry.observations };
}

function look({ beacon, inputs, ...request }: messages.ProbeRequest): Promise<Sighting> {
  const job = {
    ...request,
    ...variablesOf(withoutSteps(beacon), inputs),
    run: beacon.name,
    isPlan: false,
    spec: specOf(beacon),
    onStart: () => send({ kind: "progress", progress: { ...noSteps(), step: "check" } }),
  };
  return probe(job, settings, readOptions());
}

function variablesOf(book: PinnedBook, inputs: string): { taskBook: TaskBook; inputs: Inputs } {
  const object = objectOf("TaskBook", book.name, book, book.namespace);
  return {
    taskBook: taskBookOf(object, () => undefined),
    inputs: inputsFor(book, parseRecord(inputs)),
  };
}

function specOf({ spec, source }: Body): Sourced {
  return new Sourced(decodeMap(spec), source);
}

function onProcess(pid: number, isRunning: boolean): void {
  if (isRunning) commandNote?.hasStarted(pid);
  send({ kind: "process", pid, isRunning });
}

function readOptions(): ReadOptions {
  return {
    signal: aborter.signal,
    beforeProcess: (mark) => commandNote?.willStart(mark),
    onProcess,
    fetchFacts: daemon.fetchFacts,
    stopping: stopper.signal,
    coordinator: daemon,
  };
}

function inputsFor({ namespace, overrides = "" }: PinnedBook, assigned: AssignedInputs): Inputs {
  const { nodes, groups, variables, vars = "" } = assigned;
  const inputs = inputsOf(
    Fleet.withMembers(nodes, groups),
    node,
    variables.map(({ kind = "Variable", name, body }) =>
      objectOf(kind, name, body, kind === "Variable" ? namespace : undefined),
    ),
    new Map([...decodeMap(overrides), ...decodeMap(vars)]),
  );
  const event = assigned.event === undefined ? undefined : decodeMap(assigned.event);
  return { ...inputs, event, secrets: assigned.secretViews, batch: assigned.batch };
}

function loadTaskBook(digest: string): { taskBook: TaskBook; pinned: PinnedBook } {
  const known = taskBooks.get(digest);
  if (known) return known;

  const contentOf = (name: string): Buffer => readFileSync(join(contentFolder, name));
  const bytes = contentOf(digest);
  const pinned = parseRecord<PinnedBook>(bytes);
  const object = objectOf("TaskBook", pinned.name, pinned, pinned.namespace);
  const loaded = { taskBook: taskBookOf(object, contentOf), pinned };
  taskBooks.set(digest, loaded, { size: bytes.length });
  return loaded;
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
