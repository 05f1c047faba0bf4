import { messageOf } from "../../../apis/problem.ts";
import { Notifier, pause } from "../../../apis/waiting.ts";
import type { Log } from "../../log.ts";
import type { LookoutMessage } from "../engine-messages.ts";
import type { EngineThread } from "../engine-thread.ts";

const RESTART_PAUSE_MS = 5000;
const IDLE_CHECK_MS = 3_600_000;

export interface LookoutParts {
  thread: EngineThread;
  /** Something may have changed at one of this Beacon's posts. */
  onStir(uuid: string): void;
  log: Log;
}

/** Waits for the kernel to tell of changes. Even starting to can hang, so it has a thread. */
export class Lookout {
  private readonly parts: LookoutParts;
  private readonly changed = new Notifier();
  private readonly posts = new Map<string, string[]>();
  private shift = new AbortController();

  constructor(parts: LookoutParts) {
    this.parts = parts;
  }

  post(uuid: string, paths: string[]): void {
    if ((this.posts.get(uuid) ?? []).join("\0") === paths.join("\0")) return;
    if (paths.length > 0) this.posts.set(uuid, paths);
    else this.posts.delete(uuid);
    this.shift.abort();
    this.changed.notify();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { thread, log } = this.parts;
    while (!signal.aborted) {
      if (!(await this.changed.until(() => this.posts.size > 0, IDLE_CHECK_MS, signal))) continue;
      this.shift = new AbortController();
      const services = { cancel: this.shift.signal, onLookout: this.hear };
      await thread.lookOut([...this.posts], services).catch(async (error: unknown) => {
        if (!signal.aborted) log.warn({ reason: messageOf(error) }, "file watches have stopped");
        await pause(RESTART_PAUSE_MS, signal);
        await Promise.race([thread.ended, this.changed.until(() => false, IDLE_CHECK_MS, signal)]);
      });
    }
  }

  private readonly hear = (message: LookoutMessage): void => {
    if ("stirred" in message) return this.parts.onStir(message.stirred);
    this.parts.log.warn({ reason: message.trouble }, 'a path is looked at only as "every" says');
  };
}
