import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { countsOf, type Progress } from "../../apis/report.ts";
import type { Connection } from "../../client/connection.ts";

/** Tells the cluster how a job goes on. Each report waits first, and only the latest is sent. */
export class ProgressReporter {
  private readonly connection: Connection;
  private readonly job: string;
  private readonly waitMs: number;
  private unsent: Progress | undefined;
  /** Set until the report that it waits for has been answered. */
  private timer: NodeJS.Timeout | undefined;

  constructor(connection: Connection, job: string, waitMs: number) {
    this.connection = connection;
    this.job = job;
    this.waitMs = waitMs;
  }

  send(progress: Progress): void {
    this.unsent = progress;
    this.schedule();
  }

  stop(): void {
    this.unsent = undefined;
    clearTimeout(this.timer);
  }

  private schedule(): void {
    if (this.unsent) this.timer ??= setTimeout(() => void this.flush(), this.waitMs);
  }

  private async flush(): Promise<void> {
    const { unsent, job } = this;
    this.unsent = undefined;
    if (unsent) {
      const report = { job, counts: countsOf(unsent), step: unsent.step };
      await this.connection.call(Agents.method.reportProgress, report, 0).catch(() => undefined);
    }
    this.timer = undefined;
    this.schedule();
  }
}
