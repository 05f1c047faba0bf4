import { Problem } from "../../apis/problem.ts";
import type { NodeReport } from "../../apis/report.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import type { EngineThread } from "./engine-thread.ts";

const STEP_TIMEOUT_MS = 60_000;

/**
 * Runs the daemon's own TaskBooks. They have a thread and a journal to themselves, so that they wait
 * for no operator's run, no disruption slot and no quorum.
 */
export class Provisioner {
  private readonly thread: EngineThread;
  private readonly stepTimeoutMs: number;

  constructor(thread: EngineThread, stepTimeoutMs = STEP_TIMEOUT_MS) {
    this.thread = thread;
    this.stepTimeoutMs = stepTimeoutMs;
  }

  /** Returns the names of the steps that changed something. */
  async apply({ name, spec }: { name: string; spec: object }): Promise<string[]> {
    const { steps } = await this.ask(name, encodeValue(fromPlain(spec)));
    return steps.filter(({ status }) => status === "changed").map((step) => step.name);
  }

  /** Takes down all that a TaskBook has made, if it has ever run. */
  async remove(name: string): Promise<void> {
    await this.ask(name, undefined);
  }

  private async ask(name: string, spec: string | undefined): Promise<NodeReport> {
    const report = await this.thread.provision({ name, spec, stepTimeoutMs: this.stepTimeoutMs });
    if (report.problem) throw new Problem({ ...report.problem, at: undefined });
    return report;
  }
}
