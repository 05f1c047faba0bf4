// One look by a Beacon. It changes nothing on the host.
import { asProblem, hasCode, throwIfAny, type ProblemData } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { pause } from "../../apis/waiting.ts";
import { compileBeacon, type CompiledBeacon } from "../compile/beacon.ts";
import { AS_QUERY } from "../compile/computed.ts";
import type { Condition } from "../compile/condition.ts";
import { Problems } from "../compile/problems.ts";
import { Inquiry } from "../inquiry.ts";
import type { JobInputs } from "../job.ts";
import type { Host } from "../module/host.ts";
import type { Finding } from "../module/module.ts";
import { whenReady } from "../not-yet.ts";
import type { EngineSettings } from "../ownership/estate.ts";
import { commandsInTree } from "../process/tree.ts";
import { hostOf } from "../run/host.ts";
import type { HostOptions, ReadOptions } from "../run/options.ts";
import { resultOf } from "../run/outcome.ts";
import { withoutOutput } from "../secrets/secret-step.ts";
import { secretsOf, type Secrets } from "../secrets/secrets.ts";
import { compare, resultOfChanges, summaryOfChanges } from "./changes.ts";
import { excerptOf, shortened } from "./excerpt.ts";
import type { Checked, Past, Sighting, Watched } from "./findings.ts";
import { survey } from "./survey.ts";

const LONGEST_REASON = 300;
const SURVIVOR_POLL_MS = 1000;

type Check = Extract<CompiledBeacon, { check: unknown }>;
type Watch = Extract<CompiledBeacon, { watch: unknown }>;

/** Its `taskBook` has only the Beacon's `vars`. */
export interface ProbeJob extends JobInputs, Past {
  spec: Sourced;
  timeoutMs: number;
  /** Called when the parameters have been rendered, and the time limit begins. */
  onStart(): void;
}

export async function probe(
  job: ProbeJob,
  settings: EngineSettings,
  options: ReadOptions,
): Promise<Sighting> {
  // What a check reads may hold any secret that a TaskBook has put on this host.
  const secrets = secretsOf(settings.stateFolder, "", true);
  try {
    const problems = new Problems();
    const beacon = compileBeacon(job.spec, settings.modules, problems);
    throwIfAny(problems.all);
    if (!beacon) throw new Error("a stored Beacon has neither a check nor a watch");
    const look = new Look(job, new Inquiry(job, settings, options, { secrets }), secrets, {
      ...options,
      stateFolder: settings.stateFolder,
    });
    return await ("check" in beacon ? look.check(beacon) : look.watch(beacon));
  } catch (error) {
    const problem = asProblem(error).toData();
    return {
      kind: "broken",
      problem: { ...secrets.maskFields(problem), message: reasonOf(problem, secrets) },
    };
  }
}

class Look {
  private readonly job: ProbeJob;
  private readonly inquiry: Inquiry;
  private readonly secrets: Secrets;
  private readonly options: HostOptions;
  private lastProcess: number | undefined;

  constructor(job: ProbeJob, inquiry: Inquiry, secrets: Secrets, options: HostOptions) {
    this.job = job;
    this.inquiry = inquiry;
    this.secrets = secrets;
    this.options = options;
  }

  async check({ check: step, when }: Check): Promise<Checked> {
    const { module, parameters } = step.body;
    const spec = await whenReady(() => parameters.render(this.inquiry.scope));
    const perform = async (): Promise<Finding> =>
      module.perform({ ...spec, ...AS_QUERY }, this.start());
    const finding = await perform().catch(asFailure);
    if (finding.problem?.code === "Timeout") await this.outlastProcess();
    const problem = when ? await this.overruled(finding, when) : finding.problem;
    const shown = step.isSecret ? withoutOutput({ status: "failed", problem }, step) : { problem };
    return {
      kind: "checked",
      reason: shown.problem && reasonOf(shown.problem, this.secrets),
      result: step.isSecret ? undefined : excerptOf(finding.values, this.mask),
    };
  }

  async watch({ watch, when }: Watch): Promise<Watched> {
    const path = (await whenReady(() => watch.renderOne("watch", this.inquiry.scope))) as string;
    const { root, posts, snapshot } = await survey(path, this.start());
    const { baseline, mends } = this.job;
    const seen = { kind: "watched", posts, baseline: { path, root, snapshot } } as const;
    if (baseline?.path !== path) return seen;

    const { changes, isSame } = compare(baseline.snapshot, snapshot, mends, root);
    const sighting = isSame && baseline.root === root ? { ...seen, baseline: undefined } : seen;
    if (changes.length === 0) return sighting;
    const values = resultOfChanges(path, snapshot, changes);
    if (when && !(await this.holds(when, { values }))) return sighting;
    const summary = shortened(summaryOfChanges(path, changes), this.mask, LONGEST_REASON);
    return { ...sighting, change: { summary, result: excerptOf(values, this.mask) } };
  }

  /** `when` has the last word, unless the check failed in a way that leaves it nothing to read. */
  private async overruled(finding: Finding, when: Condition): Promise<ProblemData | undefined> {
    const { problem } = finding;
    if (problem?.code === "Timeout") return problem;
    try {
      if (!(await this.holds(when, finding))) return undefined;
    } catch (error) {
      if (!problem || !hasCode(error, "Undefined", "Template")) throw error;
      return problem;
    }
    const clauses = this.job.spec.get("when")?.value;
    const text = [clauses].flat().map(String).join(" and ");
    return problem ?? { code: "StepFailed", message: `this holds: ${text}`, remedy: "" };
  }

  private async holds(when: Condition, finding: Finding): Promise<boolean> {
    const status = finding.problem ? "failed" : "unchanged";
    const scope = this.inquiry.scope.with("result", resultOf({ status, ...finding }, false));
    return (await whenReady(() => when(scope))) === undefined;
  }

  private start(): Host {
    this.job.onStart();
    const onProcess = (pid: number, isRunning: boolean): void => {
      this.lastProcess = pid;
      this.options.onProcess?.(pid, isRunning);
    };
    return hostOf({ ...this.options, onProcess }, performance.now() + this.job.timeoutMs);
  }

  /** One that waits on a hung mount outlives SIGKILL. Each further check would leave another. */
  private async outlastProcess(): Promise<void> {
    const { lastProcess: pid, options } = this;
    while (pid !== undefined && !options.signal.aborted && commandsInTree(pid).length > 0) {
      await pause(SURVIVOR_POLL_MS, options.signal);
    }
  }

  private readonly mask = (text: string): string => this.secrets.maskFound(text);
}

/** What is missing or slow is a check that fails. Anything else keeps it from being made. */
function asFailure(error: unknown): Finding {
  if (!hasCode(error, "NotFound", "StepFailed", "Timeout")) throw error;
  const values: ValueMap = new Map();
  return { values, problem: error.toData() };
}

function reasonOf({ message }: ProblemData, secrets: Secrets): string {
  const mask = (text: string): string => secrets.maskFound(text).replace(/\s*\n\s*/g, ": ");
  return shortened(message, mask, LONGEST_REASON);
}
