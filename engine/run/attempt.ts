import { Problem } from "../../apis/problem.ts";
import { AS_QUERY } from "../compile/computed.ts";
import { MISPLACED_STOP } from "../compile/misplaced.ts";
import { placed } from "../compile/problems.ts";
import type { Call, Single } from "../compile/model.ts";
import { Delegation, otherNodeOf } from "../delegation/delegation.ts";
import type { Intent } from "../journal/journal.ts";
import { finishHandedOver } from "../module/handed-over.ts";
import type { Host } from "../module/host.ts";
import { Unknowable } from "../module/overlay.ts";
import { surrounded } from "../module/surroundings.ts";
import { whenReady } from "../not-yet.ts";
import { notifiedBy } from "../ownership/model.ts";
import { secretsIn, sensitiveIn, withoutOutput } from "../secrets/secret-step.ts";
import { Custody } from "../states/custody.ts";
import { doubtAssignments, performControl } from "./controls.ts";
import { asDryRun } from "./dry-run.ts";
import { takeSeats } from "./fleet/serial.ts";
import { givingWay } from "./giving-way.ts";
import { hostOf } from "./host.ts";
import { tryRendering } from "./label.ts";
import { oneLine } from "./one-line.ts";
import { isLasting, outcomeOfError, type Outcome } from "./outcome.ts";
import { withOutputs } from "./outputs.ts";
import { perform } from "./perform.ts";
import { claimantOf, noting, recollect, remember, type Claimed } from "./recollection.ts";
import { NOT_RETRIED, withRetries } from "./retry.ts";
import { renderSettings } from "./settings.ts";
import type { RunState } from "./state.ts";
import { StepEntries } from "./step-entries.ts";
import { renderSurroundings, surroundersOf } from "./surroundings.ts";
import type { Turn } from "./turn.ts";
import { judge } from "./verdict.ts";

/** One performance of a step that stands for no others, with its retries. */
export class Attempt {
  private readonly run: RunState;
  private readonly turn: Turn<Single>;
  /** Whether it is only planned, in a run that is no plan. */
  private readonly isDryRun: boolean;
  /** On the working clock. */
  private deadline = Infinity;
  private notified: readonly string[] = [];
  /** The handlers that became pending only because this step was about to change something. */
  private readonly provisional: string[] = [];
  private readonly notes = new Set<string>();
  private readonly claimed: Claimed[] = [];
  private readonly entries: StepEntries;
  private hasWritten = false;
  private hasRunProcess = false;
  private tries = 0;

  constructor(run: RunState, turn: Turn<Single>) {
    const { dryRun: forecast } = turn.place;
    this.run = forecast ? { ...run, job: { ...run.job, isPlan: true }, forecast } : run;
    this.isDryRun = forecast !== undefined && !run.job.isPlan;
    this.turn = turn;
    this.entries = new StepEntries(run, turn);
  }

  private get host(): Host {
    const { options, forecast, job, secrets, clock, glimpses } = this.run;
    // A wait for other nodes moves the deadline.
    const deadline = (): number => clock.realTimeOf(this.deadline);
    const current = (): Host =>
      hostOf({ ...options, handoverKey: this.entries.handoverKey }, deadline(), forecast);
    return {
      ...hostOf(options, deadline(), forecast),
      get deadline() {
        return deadline();
      },
      glimpses,
      states: new Custody(this.run, () => this.host),
      note: (text) => void this.notes.add(text),
      showProgress: (text) => this.showProgress(text),
      holdsSecret: (text) => this.turn.place.isSecret || secrets.isIn(text),
      rejoin: () => current().rejoin(),
      prepareForRestart: (restart) => this.entries.prepareForRestart(restart),
      fillCache: async (work) => {
        if (!job.isPlan) await work();
        return !job.isPlan;
      },
      run: (request) => {
        this.hasRunProcess = true;
        return current().run(request);
      },
    };
  }

  /** `foregone` is the outcome of a step that its condition has settled already. */
  make(foregone: Outcome | undefined): Promise<Outcome> {
    return givingWay(this.run, this.turn, () => this.makeAndRecord(foregone));
  }

  private async makeAndRecord(foregone: Outcome | undefined): Promise<Outcome> {
    const { run, turn } = this;
    const isRecalled = !foregone && run.transcript.isReplaying;
    const outcome = isRecalled ? recollect(run, turn) : await this.conclude(foregone);
    if (turn.place.isSecret) run.secrets.learn(secretsIn(outcome, run.library));
    if (isRecalled) run.secrets.learn(sensitiveIn(outcome.values));
    const report = run.tally.add(turn.label, outcome);
    if (foregone || isRecalled) return { ...outcome, report };

    remember(run, turn, outcome, { claimed: this.claimed, notified: this.notified });
    if (!outcome.problem && !turn.place.isGuarded) run.transcript.markWaypoint();
    this.entries.endAction();
    return { ...outcome, report };
  }

  private async conclude(foregone: Outcome | undefined): Promise<Outcome> {
    const found = foregone ?? this.allowForRetries(await this.perform().catch(outcomeOfError));
    const done = this.isDryRun && !foregone ? asDryRun(found) : found;
    this.run.secrets.learn(sensitiveIn(done.values));
    const outcome = withOutputs(this.run, this.turn, done);
    if (outcome.doubt !== undefined) await this.spreadDoubt(outcome.doubt);
    await this.settleHandlers(outcome);
    if (this.notes.size > 0) outcome.note = [outcome.note ?? [], ...this.notes].flat().join("; ");
    outcome.problem &&= placed(outcome.problem, this.turn.step.at);
    return this.turn.place.isSecret ? withoutOutput(outcome, this.turn.step) : outcome;
  }

  /** What fails now may pass when its group is tried again, which a plan does not wait for. */
  private allowForRetries(outcome: Outcome): Outcome {
    const { problem } = outcome;
    const mayPass =
      this.run.job.isPlan && this.turn.place.isRetried && problem && !isLasting(problem);
    return mayPass ? outcomeOfError(new Unknowable(NOT_RETRIED)) : outcome;
  }

  private async perform(): Promise<Outcome> {
    const { run } = this;
    const { step, scope, place } = this.turn;
    this.entries.open();
    if (place.seats.length > 0) await takeSeats(run, place);
    const { deadline, notified } = await whenReady(() => renderSettings(run, step, scope, place));
    this.deadline = deadline ?? run.clock.now() + run.job.stepTimeoutMs;
    this.notified = notified;
    if (run.clock.now() >= (place.deadline ?? Infinity)) throw outOfTime();

    const { signal, log } = run.options;
    const onRetry = ({ status }: Outcome): void => {
      this.hasWritten ||= status === "changed";
      this.entries.endAction();
      run.facts.forget();
      run.otherFacts.forget();
    };
    const patience = {
      deadline: run.clock.realTimeOf(this.deadline),
      signal,
      isPlan: run.job.isPlan,
      onRetry,
    };
    const work = (): Promise<Outcome> =>
      withRetries(step, scope, patience, () => this.performOnce());
    return place.isSecret && log ? log.withholding(work) : work();
  }

  private async performOnce(): Promise<Outcome> {
    const { run } = this;
    const { step, scope } = this.turn;
    const { body } = step;
    if (body.type === "stop" && this.turn.place.isValidated) throw new Problem(MISPLACED_STOP);
    const wasAhead = run.forecast.hasChanges;
    const performed =
      body.type === "module"
        ? await this.performCall(body)
        : await whenReady(() => performControl(body, step.retry ? scope.afresh() : scope, run));
    if (performed.problem && run.options.signal.aborted) return { ...performed, status: "failed" };

    const outcome = await whenReady(() => judge(step, scope, performed));
    if (!wasAhead || !this.hasRunProcess) return outcome;
    const caveat = "checked without the changes above";
    return { ...outcome, note: oneLine(outcome.note ? `${outcome.note} (${caveat})` : caveat) };
  }

  private async performCall({ module, parameters }: Call): Promise<Outcome> {
    const { run } = this;
    const { scope, place, label } = this.turn;
    const wasMoving = this.entries.takeWasMoving();
    const node = otherNodeOf(run, place);
    if (node !== undefined) return this.delegate(node);

    if (wasMoving) await finishHandedOver(this.host);
    const surrounders = surroundersOf(this.turn);
    const surroundings = await whenReady(() => renderSurroundings(surrounders));
    const spec = await whenReady(() => parameters.render(scope));
    const outcome = await perform(module, {
      label,
      claimant: noting(claimantOf(run.tenure, this.turn, this.notified), this.claimed),
      isHandler: place.isInHandler,
      catalog: run.catalog,
      spec: place.isVerifying ? { ...spec, ...AS_QUERY } : spec,
      keepsake: this.entries.keepsake,
      isSecret: place.isSecret,
      isPlan: run.job.isPlan,
      host: surrounded(this.host, surroundings),
      files: scope.files,
      secrets: run.secrets,
      forecast: run.forecast,
      diffs: run.diffs,
      makeWay: () => this.makeWay(),
      announce: (intent) => this.announce(intent),
      footingFor: (kind, moves) => {
        const deadline = run.clock.realTimeOf(this.deadline);
        return run.strides.footingFor({ run, turn: this.turn, deadline }, kind, moves);
      },
      onWritten: (move) => {
        this.hasWritten = true;
        run.handlers.ledger.add(notifiedBy(move.awaited ?? []));
      },
      undo: place.isValidated ? run.undo : undefined,
    });
    const wasMade = wasMoving && outcome.status === "unchanged";
    return wasMade ? { status: "changed", note: "just before tend was stopped" } : outcome;
  }

  private delegate(node: string): Promise<Outcome> {
    return new Delegation(this.run, this.turn as Turn<Call>, node, {
      number: ++this.tries,
      host: this.host,
      makeWay: () => this.makeWay(),
      announce: (intent) => this.announce(intent),
      onWritten: () => (this.hasWritten = true),
    }).perform();
  }

  private makeWay(): Promise<boolean> {
    const { slot, clock, glimpses } = this.run;
    glimpses.suspend();
    const timeoutMs = this.deadline - clock.now();
    return clock.waitFor(() =>
      slot.take({ timeoutMs, onWaiting: (text) => this.showProgress(text) }),
    );
  }

  private showProgress(text: string): void {
    this.run.options.onProgress(this.run.tally.progress(text));
  }

  private announce(intent: Intent): void {
    const { handlers, facts, glimpses } = this.run;
    glimpses.suspend();
    if (this.turn.place.isVerifying) return;
    this.entries.record(intent);
    if (intent.type === "query") return;
    const awaited = intent.type === "moves" ? intent.moves.flatMap((it) => it.awaited ?? []) : [];
    this.provisional.push(...handlers.ledger.add([...this.notified, ...notifiedBy(awaited)]));
    facts.forget();
  }

  private async settleHandlers({ status, note = "", doubt = note }: Outcome): Promise<void> {
    const { handlers, options } = this.run;
    const { step, scope, place } = this.turn;
    const mayHaveChanged = status === "failed" && (this.hasWritten || options.signal.aborted);
    if (status === "changed") handlers.ledger.add(this.notified);
    else if (status === "unknown") {
      const own = await whenReady(() =>
        handlers.resolve(tryRendering(step.settings, "notify", scope), place),
      );
      handlers.ledger.add([...place.notified, ...own], { doubt });
    } else if (!mayHaveChanged) handlers.ledger.remove(this.provisional);
  }

  private async spreadDoubt(doubt: string): Promise<void> {
    const { step, scope } = this.turn;
    if (step.body.type !== "module") {
      doubtAssignments(step, scope, this.run, doubt);
      return;
    }
    const { module, parameters } = step.body;
    const names = Object.keys(module.parameters);
    const spec = await whenReady(() =>
      Object.fromEntries(names.map((name) => [name, tryRendering(parameters, name, scope)])),
    );
    this.run.forecast.distrustReach(() => module.reach?.(spec, this.host) ?? [], doubt);
  }
}

function outOfTime(): Problem {
  return new Problem({
    code: "Timeout",
    message: "the time limit of its group ran out before this step",
    remedy: 'Find what took so long, or raise the group\'s "timeout".',
  });
}
