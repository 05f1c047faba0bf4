// `node`, on the node that asks. It sends which step it is, and the values that the step reads.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { digestOf } from "../../apis/digest.ts";
import { LARGEST_SHARE, type AnswerTo } from "../../apis/pleas.ts";
import { asProblem, hasCode, Problem, type ProblemData } from "../../apis/problem.ts";
import type { Step } from "../compile/model.ts";
import { Suspended } from "../module/host.ts";
import type { Task } from "../run/converge.ts";
import { ask } from "../run/fleet/asking.ts";
import { Abandoned, type Outcome } from "../run/outcome.ts";
import type { Place } from "../run/place.ts";
import type { RunState } from "../run/state.ts";
import type { Turn } from "../run/turn.ts";
import type { Call } from "../compile/model.ts";
import { commissionOf } from "./commission.ts";
import type { Commission, Verdict } from "./messages.ts";
import { outcomeIn } from "./verdicts.ts";

/** How much longer than its time limit the other node has to end the step and say so. */
const GRACE_MS = 15_000;

/** What the attempt that delegates is to be asked and told. */
export interface Asker extends Pick<Task, "host" | "makeWay" | "announce"> {
  /** Counts the step's tries. */
  number: number;
  onWritten(): void;
}

/** The other node that steps here run on, if there is one. */
export function otherNodeOf({ job, options }: RunState, { delegate }: Place): string | undefined {
  if (delegate === undefined || delegate === job.inputs.node) return undefined;
  if (options.coordinator) return delegate;
  if (delegate === hostname()) return undefined;
  throw new Problem({
    code: "InvalidValue",
    message: `the step is for the node "${delegate}", and this host is in no cluster`,
    remedy: `Run this without --local, or name "${job.inputs.node}" or "${hostname()}".`,
  });
}

/** One try of a step on another node. */
export class Delegation {
  private readonly run: RunState;
  private readonly turn: Turn<Call>;
  private readonly node: string;
  private readonly asker: Asker;

  constructor(run: RunState, turn: Turn<Call>, node: string, asker: Asker) {
    this.run = run;
    this.turn = turn;
    this.node = node;
    this.asker = asker;
  }

  /** A step that may well change nothing is first sent without leave to, and needs no slot. */
  async perform(): Promise<Outcome> {
    const { run, turn, node, asker } = this;
    if (turn.place.isValidated && turn.step.body.module.type === "resource") {
      throw unrestorable(turn.step, node);
    }
    const commission = await commissionOf(run, turn, node);
    let verdict = await this.send(commission, false);
    if (verdict.kind === "wouldChange") {
      await asker.makeWay();
      // With a keepsake, a restart of this node comes back here, and is given the same verdict.
      const description = `run a step on ${node}`;
      asker.announce({
        type: "action",
        description,
        isHandler: turn.place.isInHandler,
        keepsake: node,
      });
      verdict = await this.send(commission, true);
    }
    if (verdict.kind === "problem" && verdict.hasWritten) asker.onWritten();
    asker.host.note(`on ${node}`);
    return outcomeIn(verdict, run);
  }

  private async send(
    given: Omit<Commission, "mayChange" | "timeoutMs">,
    mayChange: boolean,
  ): Promise<Verdict> {
    const { run, turn, node, asker } = this;
    const { position, isVerifying } = turn.place;
    const timeoutMs = Math.max(0, asker.host.deadline - performance.now());
    const commission = JSON.stringify({ ...given, mayChange, timeoutMs } satisfies Commission);
    if (commission.length > LARGEST_SHARE) throw tooLarge();
    const turnId = isVerifying ? randomUUID() : [position, given.step, asker.number, mayChange];
    const key = digestOf(JSON.stringify(turnId));

    await ask(run, { kind: "delegate", key, node, commission }, timeoutMs);
    const { verdict, loss, hasStarted } = await this.collect(key, timeoutMs);
    if (verdict !== undefined) return JSON.parse(verdict) as Verdict;
    const problem = loss as ProblemData;
    if (!mayChange || !hasStarted) throw new Problem(problem);

    run.tally.add(turn.label, { status: "unknown", note: `on ${node}, which did not report it` });
    throw new Abandoned({
      code: "StepFailed",
      at: turn.step.at,
      message: `"${turn.label}" may or may not have taken effect: ${problem.message}`,
      remedy: `Check what it did on ${node}. "tend retry ${run.job.run}" runs it again, and goes on from there.`,
    });
  }

  /** At the time limit it is withdrawn, unless it has begun: then the other node's own limit ends it. */
  private async collect(key: string, timeoutMs: number): Promise<AnswerTo<"collect">> {
    const plea = { kind: "collect", key, withdraws: false } as const;
    try {
      return await ask(this.run, plea, timeoutMs).catch((error: unknown) => {
        if (!hasCode(error, "Timeout")) throw error;
        return ask(this.run, { ...plea, withdraws: true }, timeoutMs + GRACE_MS);
      });
    } catch (error) {
      if (error instanceof Suspended) throw error;
      return { loss: asProblem(error).toData(), hasStarted: true };
    }
  }
}

function unrestorable({ at }: Step, node: string): Problem {
  return new Problem({
    code: "InvalidValue",
    at,
    message: `a change on ${node} could not be restored if its group failed "validate"`,
    remedy: 'Move this step out of the group, or give the step its own "validate".',
  });
}

function tooLarge(): Problem {
  return new Problem({
    code: "LimitExceeded",
    message: "the variables that this step reads hold over 48 MiB, which is too much to send",
    remedy: "Have the other node fetch large files.",
  });
}
