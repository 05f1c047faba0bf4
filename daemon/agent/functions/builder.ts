// Runs the builds that are given to this node. docs/runtimes.md has the interface.
import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { NodeBuilds } from "../../../apis/generated/tend/v1alpha/functions_pb.ts";
import { messageOf } from "../../../apis/problem.ts";
import { formatDuration, formatSize } from "../../../apis/schema/units.ts";
import { pause } from "../../../apis/waiting.ts";
import { isOutage, type Connection } from "../../../client/connection.ts";
import { readOutput } from "../../../modules/programs/output.ts";
import {
  MOST_ARTIFACT_BYTES,
  MOST_LOG_BYTES,
  type BuildOrder,
} from "../../functions/build-order.ts";
import type { Log } from "../../log.ts";
import { KEYS } from "../../services/entries.ts";
import { Chore } from "../chore.ts";
import type { Bulletin } from "../services/bulletin.ts";
import { describeEnd } from "../services/ending.ts";
import type { Pantry } from "../services/pantry.ts";
import { seenAs } from "../services/program-book.ts";
import type { Languages } from "./languages.ts";
import type { Sandbox, Sandboxes } from "./sandboxes.ts";

const END_POLL_MS = 25;
const RETRY_MS = 1000;
const PACKING_PATIENCE_MS = 60_000;
const SUCCESS = /^it exited with status 0\b/;

export interface BuilderParts {
  bulletin: Bulletin;
  connection: Connection;
  sandboxes: Sandboxes;
  languages: Languages;
  /** For sources alone. */
  pantry: Pantry;
  log: Log;
}

type Outcome = { artifact: Buffer } | { failure: string };

export class Builder {
  private readonly parts: BuilderParts;
  /** Each stays until its order has gone, which is how the cluster says that it has the outcome. */
  private readonly builds = new Map<string, { stop: AbortController; ended: Promise<void> }>();
  private hasTidied = false;

  constructor(parts: BuilderParts) {
    this.parts = parts;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { bulletin, log } = this.parts;
    const heeding = new Chore({ purpose: "build Functions", work: () => this.heed(), log });
    bulletin.follow(heeding.wake);
    await heeding.run(signal);
    for (const { stop } of this.builds.values()) stop.abort();
    await Promise.all(Array.from(this.builds.values(), ({ ended }) => ended));
  }

  private async heed(): Promise<undefined> {
    const { bulletin, pantry } = this.parts;
    if (!bulletin.isFresh) return;
    const given = bulletin.read<BuildOrder[]>(KEYS.builds) ?? [];
    const orders = new Map(
      given.map((order) => [`${order.id}.${order.attempt}`.replace("/", "."), order]),
    );
    for (const [uuid, order] of orders) {
      if (this.builds.has(uuid)) continue;
      const stop = new AbortController();
      this.builds.set(uuid, { stop, ended: this.carryOut({ ...order, uuid }, stop.signal) });
    }
    const over = [...this.builds].filter(([uuid]) => !orders.has(uuid));
    for (const [uuid, { stop, ended }] of over) {
      stop.abort();
      await ended;
      this.builds.delete(uuid);
    }
    if (over.length > 0 || !this.hasTidied) await pantry.tidy((uuid) => this.builds.has(uuid));
    this.hasTidied = true;
  }

  /** Goes on through an outage of the cluster, until it is called off. */
  private async carryOut(order: BuildOrder & { uuid: string }, signal: AbortSignal): Promise<void> {
    const { connection, sandboxes, log } = this.parts;
    const sandbox = sandboxes.create();
    const isCalledOff = (): boolean => signal.aborted;
    let outcome: Outcome | undefined;
    while (!isCalledOff()) {
      try {
        outcome ??= await this.build(order, sandbox, signal).catch((error: unknown) => {
          if (isOutage(error)) throw error;
          return { failure: messageOf(error) };
        });
        if (isCalledOff()) break;
        const { text } = readOutput(sandbox.log, undefined, MOST_LOG_BYTES);
        const { id, attempt } = order;
        const said = { id, attempt, ...outcome, log: Buffer.from(text).subarray(-MOST_LOG_BYTES) };
        await connection.call(NodeBuilds.method.finish, said, RETRY_MS);
        break;
      } catch (error) {
        if (!isOutage(error)) outcome = { failure: `it cannot be stored: ${messageOf(error)}` };
        log.debug({ reason: messageOf(error) }, "cannot finish a build yet");
        await pause(RETRY_MS, signal);
      }
    }
    await sandbox.clear();
  }

  private async build(
    order: BuildOrder & { uuid: string },
    sandbox: Sandbox,
    signal: AbortSignal,
  ): Promise<Outcome> {
    const { languages, pantry, sandboxes } = this.parts;
    const language = languages.named(order.runtime);
    const appFolder = await languages.install(language);
    await pantry.preload(order);
    const path = join(pantry.appFolderOf(order), order.source);
    const source = { source: order.entry === undefined ? path : dirname(path), target: "/source" };
    const [output, scratch] = [
      await sandbox.makeFolder("output"),
      await sandbox.makeFolder("scratch"),
    ];
    const env = Object.entries({
      TEND_SOURCE: seenAs(source, sandboxes.isolation),
      TEND_ENTRY: order.entry ?? "",
      TEND_OUTPUT: seenAs(output, sandboxes.isolation),
      TEND_SCRATCH: seenAs(scratch, sandboxes.isolation),
    });
    const { build: command, buildMemory: memory, cpu, buildTimeout } = language;
    await sandbox.start({
      command,
      appFolder,
      env,
      memory,
      cpu,
      mounts: [source, output, scratch],
    });

    const giveUpAt = performance.now() + buildTimeout;
    while (sandbox.isRunning && !signal.aborted && performance.now() < giveUpAt)
      await pause(END_POLL_MS, signal);
    if (sandbox.isRunning) {
      await sandbox.kill();
      return { failure: `it did not end within ${formatDuration(buildTimeout)}` };
    }
    const end = await describeEnd(sandbox.log);
    return SUCCESS.test(end) ? pack(output.source) : { failure: end };
  }
}

/** Links are packed as links, so that none leads the daemon to a file of the host's. */
async function pack(folder: string): Promise<Outcome> {
  const limits = { maxBuffer: MOST_ARTIFACT_BYTES, timeout: PACKING_PATIENCE_MS };
  try {
    const { stdout } = await promisify(execFile)("tar", ["-cf", "-", "-C", folder, "."], {
      ...limits,
      encoding: "buffer",
    });
    return { artifact: stdout };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { failure: `what it has made is larger than ${formatSize(MOST_ARTIFACT_BYTES)}` };
  }
}
