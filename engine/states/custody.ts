// A step's way to the states of its namespace.
import { randomUUID } from "node:crypto";
import type { AnswerTo, Plea } from "../../apis/pleas.ts";
import { hasCode } from "../../apis/problem.ts";
import { LARGEST_STATE, summaryOf } from "../../apis/tofu-state.ts";
import { pause } from "../../apis/waiting.ts";
import type { Host, States } from "../module/host.ts";
import { ask } from "../run/fleet/asking.ts";
import type { RunState } from "../run/state.ts";
import { handIn, salvage, save } from "./handing-in.ts";
import { WorkingCopy, type Note } from "./working-copy.ts";

/** So that little is lost with a host that never comes back. */
const CHECKPOINT_EVERY_MS = 2000;

export class Custody implements States {
  private readonly run: RunState;
  private readonly host: () => Host;

  constructor(run: RunState, host: () => Host) {
    this.run = run;
    this.host = host;
  }

  async read(name: string): Promise<string | undefined> {
    const { job, options, coordinator } = this.run;
    // Listed first: once the cluster has answered, no run that made one of these is at work.
    const leftovers = WorkingCopy.all(options.stateFolder).filter(
      ({ note }) => note.namespace === job.taskBook.namespace && note.name === name,
    );
    const { content, lockedBy } = await this.ask({ kind: "readState", name });
    if (lockedBy !== undefined) this.host().note(`the state is locked by ${lockedBy}`);
    if (leftovers.length === 0) return content;
    if (job.isPlan) {
      this.host().note("a run has left a newer state on this node, which the next will save");
      return content;
    }
    for (const copy of leftovers) await salvage(coordinator, copy);
    return (await this.ask({ kind: "readState", name })).content;
  }

  async change<Result>(
    name: string,
    work: (path: string, content: string | undefined) => Promise<Result>,
  ): Promise<Result> {
    const { job, options, coordinator } = this.run;
    const note: Note = {
      namespace: job.taskBook.namespace,
      name,
      run: job.run,
      turn: randomUUID(),
    };
    let copy: WorkingCopy;
    let content: string | undefined;
    try {
      ({ content } = await this.ask({ kind: "lockState", name, turn: note.turn }));
      copy = WorkingCopy.make(options.stateFolder, note, content);
    } catch (error) {
      // The lock may have been granted all the same.
      if (!hasCode(error, "Timeout")) await save(coordinator, note, { unlocks: true });
      throw error;
    }

    const ended = new AbortController();
    const checkpoints = this.keepSaving(copy, content, ended.signal);
    try {
      return await work(copy.path, content);
    } finally {
      ended.abort();
      await checkpoints;
      await handIn(coordinator, copy);
    }
  }

  private async keepSaving(
    copy: WorkingCopy,
    first: string | undefined,
    ended: AbortSignal,
  ): Promise<void> {
    const { name, turn } = copy.note;
    for (let saved = first; ;) {
      await pause(CHECKPOINT_EVERY_MS, ended);
      if (ended.aborted) return;
      try {
        const content = copy.read();
        if (content === saved || content.length > LARGEST_STATE || !summaryOf(content)) continue;
        const plea = { kind: "saveState", name, turn, content, unlocks: false } as const;
        if ("answer" in (await this.run.coordinator.ask(plea))) saved = content;
      } catch {
        // Whatever is wrong, the last save will say so.
      }
    }
  }

  private ask<Asked extends Plea>(plea: Asked): Promise<AnswerTo<Asked["kind"]>> {
    return ask(this.run, plea, this.host().deadline - performance.now());
  }
}
