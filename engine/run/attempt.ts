import { asProblem } from "../../apis/problem.ts";
import { placed } from "../compile/problems.ts";
import type { Settings, Step } from "../compile/step.ts";
import type { Intent } from "../journal/journal.ts";
import type { Host } from "../module/host.ts";
import { Unknowable } from "../module/overlay.ts";
import { runProcess } from "../process/run.ts";
import { oneLine, tryRendering } from "./label.ts";
import type { Outcome } from "./outcome.ts";
import { perform } from "./perform.ts";
import type { Scope } from "./scope.ts";
import type { RunState } from "./state.ts";
import { judge } from "./verdict.ts";

/** One performance of a step, or of one item of its loop. */
export class Attempt {
  private readonly run: RunState;
  private readonly step: Step;
  private readonly scope: Scope;
  private readonly label: string;
  private readonly host: Host;
  private deadline = Infinity;
  private notified: string[] = [];
  /** The handlers that became pending only because this step was about to change something. */
  private provisional: string[] = [];
  private hasWritten = false;
  private hasRunProcess = false;

  constructor(run: RunState, step: Step, scope: Scope, label: string) {
    this.run = run;
    this.step = step;
    this.scope = scope;
    this.label = label;
    this.host = {
      overlay: (kind) => run.forecast.overlay(kind),
      run: (request) => {
        this.hasRunProcess = true;
        return runProcess(request, this.deadline, run.options);
      },
    };
  }

  /** `check` runs first, and may end the step by throwing, or skip it by saying why. */
  async make(check: () => string | undefined): Promise<Outcome> {
    let outcome: Outcome;
    try {
      const note = check();
      outcome = note === undefined ? await this.perform() : { status: "skipped", note };
    } catch (error) {
      outcome =
        error instanceof Unknowable
          ? { status: "unknown", note: error.message, doubt: error.message }
          : { status: "failed", problem: asProblem(error).toData() };
    }
    if (outcome.doubt !== undefined) this.spreadDoubt(outcome.doubt);
    this.settleHandlers(outcome);
    outcome.problem &&= placed(outcome.problem, this.step.at);
    return outcome;
  }

  private async perform(): Promise<Outcome> {
    const { run, step, scope } = this;
    const timeout = step.settings.renderOne("timeout", scope) as Settings["timeout"];
    this.deadline = performance.now() + (timeout ?? run.job.stepTimeoutMs);
    this.notified = this.resolveHandlers(step.settings.renderOne("notify", scope));
    step.settings.renderOne("ignoreErrors", scope);

    const wasAhead = run.forecast.hasChanges;
    const performed = await perform(step.module, {
      label: this.label,
      spec: step.parameters.render(scope),
      isPlan: run.job.isPlan,
      host: this.host,
      files: scope.files,
      forecast: run.forecast,
      diffs: run.diffs,
      announce: (intent) => this.announce(intent),
      onWritten: () => (this.hasWritten = true),
    });
    if (performed.problem && run.options.signal.aborted) return { ...performed, status: "failed" };

    const outcome = judge(step, scope, performed);
    if (!wasAhead || !this.hasRunProcess) return outcome;
    const caveat = "checked without the changes above";
    return { ...outcome, note: oneLine(outcome.note ? `${outcome.note} (${caveat})` : caveat) };
  }

  private announce(intent: Intent): void {
    const { journal, handlers, tally } = this.run;
    journal.record(tally.steps, this.label, intent);
    if (intent.type !== "query") this.provisional = handlers.add(this.notified);
  }

  private resolveHandlers(notify: unknown): string[] {
    const names = (notify as Settings["notify"]) ?? [];
    return names.map((name) => this.run.handlers.resolve(name, this.scope));
  }

  private settleHandlers({ status, doubt = "" }: Outcome): void {
    const { handlers, options } = this.run;
    const mayHaveChanged = status === "failed" && (this.hasWritten || options.signal.aborted);
    if (status === "changed") handlers.add(this.notified);
    else if (status === "unknown") {
      const notify = tryRendering(this.step.settings, "notify", this.scope);
      handlers.suspect(this.resolveHandlers(notify), doubt);
    } else if (!mayHaveChanged) handlers.remove(this.provisional);
  }

  private spreadDoubt(doubt: string): void {
    const { module, parameters } = this.step;
    const names = Object.keys(module.parameters);
    const spec = Object.fromEntries(
      names.map((name) => [name, tryRendering(parameters, name, this.scope)]),
    );
    const { forecast } = this.run;
    try {
      forecast.distrust(module.reach?.(spec, this.host) ?? [], doubt);
    } catch {
      // The way to what it reaches is itself unknown or closed, so later steps stop there too.
      forecast.distrust([], doubt);
    }
  }
}
