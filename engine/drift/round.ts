// One look at some of a TaskBook's resources, and what follows from it.
import { asProblem, type ProblemData } from "../../apis/problem.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { notifiedBy, resourceOf, type BookRecord, type Stakes } from "../ownership/model.ts";
import type { Neighbours } from "../ownership/neighbours.ts";
import { replay } from "../ownership/replay.ts";
import { stageAt, type Worksite } from "../ownership/worksite.ts";
import { enact } from "../run/enact.ts";
import type { Backoff } from "./backoff.ts";
import type { RepairSlot } from "./repair-slot.ts";
import { Inspector, type Finding } from "./inspect.ts";
import { Bulletin, type News, type NewsType } from "./news.ts";

/** What outlasts a round. */
export interface Memory {
  backoff: Backoff;
  /** What was last said of each resource that is not right, so that it is said once. */
  said: Map<string, NewsType>;
  /** Whether a resource is, for now, not this round's to touch. It is looked at again later. */
  putsOff(resource: string): boolean;
  retryIn(resource: string, waitMs: number): void;
  slot: RepairSlot;
}

export class Round {
  private readonly record: BookRecord;
  private readonly site: Worksite;
  private readonly memory: Memory;
  private readonly inspector: Inspector;
  private readonly bulletin: Bulletin;
  private hasRepaired = false;

  constructor(record: BookRecord, site: Worksite, neighbours: Neighbours, memory: Memory) {
    this.record = record;
    this.site = site;
    this.memory = memory;
    this.inspector = new Inspector(site, neighbours);
    this.bulletin = new Bulletin(record.taskBook, site.tally.secrets);
  }

  /** With `paysDebts`, handlers that an earlier round left run even if nothing is repaired. */
  async run(groups: readonly Stakes[], { paysDebts }: { paysDebts: boolean }): Promise<News[]> {
    const suspects = new Set((await this.inspector.inspectAll(groups)).map((it) => it.stakes));
    for (const stakes of groups) {
      const resource = resourceOf(stakes[0]);
      if (suspects.has(stakes) && this.memory.putsOff(resource)) continue;
      // Read again, since the repairs before it may have changed it.
      const finding = suspects.has(stakes) ? await this.inspector.inspect(stakes) : undefined;
      if (finding) await this.answer(resource, finding);
      else {
        this.memory.said.delete(resource);
        this.memory.backoff.noteCalm(resource);
      }
    }

    const isDue = this.hasRepaired || paysDebts;
    const { problem } = isDue ? await this.runHandlers() : {};
    const { steps } = this.site.tally;
    if (problem)
      this.bulletin.add("failed", { step: steps.at(-1)?.name ?? "", id: "" }, problem.message);
    return this.bulletin.news(steps.map(({ name, status, note }) => ({ name, status, note })));
  }

  /** Handlers that fail stay owed, and the node keeps its slot. */
  private async runHandlers(): Promise<{ problem?: ProblemData }> {
    const { slot } = this.memory;
    const { debts } = this.site;
    // One that was cut off is left to a run, and may have left the node disrupted.
    if (debts.owed().length === 0 && debts.outstanding().length > 0) return {};
    if (debts.owed().length > 0 && !(await slot.take())) return {};
    const replayed = await replay(this.site, { isAfterUndoing: false });
    if (!replayed.problem) await slot.free();
    return replayed;
  }

  private async answer(resource: string, finding: Finding): Promise<void> {
    const { backoff } = this.memory;
    const isReportOnly = this.record.drift === "report";
    if ("problem" in finding) {
      this.tellOf(finding, finding.problem);
      return;
    }
    if (isReportOnly) {
      this.sayOnce("detected", finding);
      return;
    }

    const waitMs = backoff.waitFor(resource, performance.now());
    if (waitMs > 0) {
      this.memory.retryIn(resource, waitMs);
      const wait = formatDuration(Math.ceil(waitMs / 1000) * 1000);
      this.sayOnce("contested", finding, `something keeps changing it; next in ${wait}`);
      return;
    }

    const { move, broken } = finding;
    backoff.noteRepair(resource, performance.now());
    try {
      await enact([move], stageAt(this.site, broken[0].step, notifiedBy(broken)));
    } catch (error) {
      this.tellOf(finding, asProblem(error));
      return;
    }
    this.hasRepaired = true;
    this.memory.said.delete(resource);
    this.bulletin.add("repaired", broken[0]);
  }

  private tellOf(finding: Finding, { code, message }: ProblemData): void {
    const otherwise = this.record.drift === "report" ? "detected" : "failed";
    this.sayOnce(code === "Conflict" ? "conflict" : otherwise, finding, message);
  }

  private sayOnce(type: NewsType, finding: Finding, note?: string): void {
    const [stake] = "broken" in finding ? finding.broken : finding.stakes;
    if (this.memory.said.get(resourceOf(stake)) === type) return;
    this.memory.said.set(resourceOf(stake), type);
    this.bulletin.add(type, stake, note);
  }
}
