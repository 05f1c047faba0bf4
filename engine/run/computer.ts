// Works out computed values, when they are first read.
import { digestOf } from "../../apis/digest.ts";
import { targetIn } from "../../apis/kinds/target.ts";
import { asProblem, Problem } from "../../apis/problem.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import { textOf, type Value, type ValueMap } from "../../apis/values/value.ts";
import { AS_QUERY, type Computed } from "../compile/computed.ts";
import type { Settings } from "../compile/model.ts";
import type { Spec } from "../compile/parameters.ts";
import type { Coordinator } from "../coordinator.ts";
import type { JobInputs, Observation, VariableLayer } from "../job.ts";
import type { ResultCache } from "../journal/result-cache.ts";
import { Suspended } from "../module/host.ts";
import { Unknowable } from "../module/overlay.ts";
import { onDemand, whenReady } from "../not-yet.ts";
import type { SecretReader } from "../secrets/reader.ts";
import { secretPartOf, withoutOutput } from "../secrets/secret-step.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { OMIT } from "../template/contract.ts";
import { MadeOnce } from "./fleet/made-once.ts";
import type { Forecast } from "./forecast.ts";
import { hostOf } from "./host.ts";
import { resultOf } from "./outcome.ts";
import { unmetBy, withRetries } from "./retry.ts";
import type { GlobalVariable, Scope } from "./scope.ts";
import type { HostOptions } from "./options.ts";
import { judge } from "./verdict.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
/** A node that waits for the maker of a value must outlast the wait for one that has died. */
const MAKER_GRACE_MS = 300_000;
const FAILED = "failed";

export interface ComputerParts {
  job: JobInputs;
  /** Whether no steps are run. Such a reader makes nothing that other nodes are to be given. */
  isInquiry: boolean;
  cache: ResultCache;
  options: HostOptions;
  coordinator: Coordinator;
  forecast: Forecast;
  secrets: Secrets;
  secretReader: SecretReader;
}

interface Subject {
  layer: VariableLayer;
  name: string;
  computed: Computed;
}

export class Computer {
  /** What each value that was read came to. One that is made once is noted only if it failed. */
  readonly observations: Observation[] = [];
  hasReadSecret = false;
  private readonly parts: ComputerParts;

  constructor(parts: ComputerParts) {
    this.parts = parts;
  }

  /** Its value is the same for the whole run. */
  variable(layer: VariableLayer, name: string, computed: Computed): GlobalVariable {
    let scope: Scope;
    const read = onDemand(() => this.observe({ layer, name, computed }, scope));
    return {
      at: computed.step.at,
      evaluate: (reader) => {
        scope = reader.outsideSteps(computed.step.vars);
        return read();
      },
    };
  }

  private async observe(subject: Subject, scope: Scope): Promise<Value> {
    const { layer, name, computed } = subject;
    const { step, refreshMs } = computed;
    const { secrets, forecast } = this.parts;
    const about = { id: `${layer.kind}/${layer.namespace}/${layer.name}/${name}`, name, refreshMs };
    try {
      const { values, expiresAt } = step.once
        ? { values: await this.sharedResultOf(subject, scope), expiresAt: undefined }
        : await this.resultOf(about.id, computed, scope);
      if (step.once) this.parts.secretReader.recognise(values);
      this.hasReadSecret ||= step.isSecret;
      if (step.isSecret) secrets.learn(secretPartOf(values));
      const value = await whenReady(() => valueOf(computed, values, scope));
      if (step.isSecret && computed.value) secrets.learn(value);
      if (expiresAt === undefined) return value;
      this.observations.push({ ...about, digest: digestOf(encodeValue(value)), dueAt: expiresAt });
      return value;
    } catch (error) {
      if (error instanceof Suspended) throw error;
      this.observations.push({ ...about, digest: FAILED, dueAt: Date.now() + refreshMs });
      if (error instanceof NotMadeYet) throw error;
      const { code, message, remedy, at = step.at } = asProblem(error);
      const mayPassLater = ["StepFailed", "NotFound"].includes(code) && forecast.hasChanges;
      if (error instanceof Unknowable || mayPassLater) {
        throw new Unknowable(`"${name}" cannot be computed before the changes above are made`);
      }
      // Whatever the cause, the value is not merely undefined.
      const whole = `cannot compute "${name}": ${message}`;
      throw new Problem({ code: "StepFailed", at, message: whole, remedy });
    }
  }

  private async sharedResultOf(
    { layer, name, computed }: Subject,
    scope: Scope,
  ): Promise<ValueMap> {
    const { job, isInquiry, coordinator, options, secretReader } = this.parts;
    const { step } = computed;
    const variable = { kind: layer.kind, namespace: job.taskBook.namespace, name: layer.name };
    const timeoutMs = (await limitOf(step, scope)) + MAKER_GRACE_MS;
    const once = new MadeOnce({ variable, name, computed }, coordinator, { ...options, timeoutMs });
    const make = async (): Promise<ValueMap> => {
      const spec = await whenReady(() => step.body.parameters.render(scope));
      const values = await this.query(step, spec, scope);
      const objection = secretReader.objectionTo(
        values,
        targetIn(layer.spec.value) ?? { all: true },
      );
      if (objection) throw objection;
      return values;
    };
    if (!job.isPlan && !isInquiry) return once.agreed(make);

    const kept = await once.kept();
    // Any value that a plan showed would not be the one that the run makes. The watcher, which is no
    // plan, only wants to know whether the step works again.
    if (kept || !job.isPlan || step.once === "run") return kept ?? make();
    if (!isInquiry) throw new NotMadeYet(`depends on "${name}", which the first run makes`);
    const remedy = "The first run that reads it makes it.";
    throw new Problem({ code: "NotFound", message: "it has not been made yet", remedy });
  }

  private async resultOf(
    id: string,
    { step, refreshMs }: Computed,
    scope: Scope,
  ): Promise<{ values: ValueMap; expiresAt: number }> {
    const spec = await whenReady(() => step.body.parameters.render(scope));
    const key = digestOf(encodeValue([id, step.written.value, fromPlain(spec)]));
    const cached = this.parts.cache.get(key, refreshMs);
    if (cached && (await whenReady(() => stillPasses(step, scope, cached.values)))) return cached;

    const values = await this.query(step, spec, scope);
    const result = { values, expiresAt: Date.now() + refreshMs };
    this.parts.cache.set(key, result);
    return result;
  }

  private async query(step: Computed["step"], spec: Spec, scope: Scope): Promise<ValueMap> {
    const { options, forecast, secrets } = this.parts;
    const { module } = step.body;
    const deadline = performance.now() + (await limitOf(step, scope));
    const host = hostOf(
      step.isSecret ? { ...options, log: undefined } : options,
      deadline,
      forecast,
    );
    const outcome = await withRetries(
      step,
      scope,
      { deadline, signal: options.signal },
      async () => {
        const finding = await module.perform({ ...spec, ...AS_QUERY }, host);
        if (finding.unforeseen !== undefined) throw new Unknowable(finding.unforeseen);
        return whenReady(() => judge(step, scope, { status: "unchanged", ...finding }));
      },
    );
    const { values = new Map<string, Value>(), problem } = step.isSecret
      ? withoutOutput(outcome, step)
      : outcome;
    if (!problem) return values;
    if (step.isSecret) secrets.learn(secretPartOf(values));
    throw new Problem(secrets.maskFields(problem));
  }
}

class NotMadeYet extends Unknowable {}

async function limitOf(step: Computed["step"], scope: Scope): Promise<number> {
  const timeout = await whenReady(() => step.settings.renderOne("timeout", scope));
  return (timeout as Settings["timeout"]) ?? DEFAULT_TIMEOUT_MS;
}

/** Its conditions may read variables that have changed since. */
function stillPasses(step: Computed["step"], scope: Scope, values: ValueMap): boolean {
  const outcome = judge(step, scope, { status: "unchanged", values });
  return !outcome.problem && !(step.retry && unmetBy(outcome, step.retry, step, scope));
}

function valueOf({ step, value }: Computed, values: ValueMap, scope: Scope): Value {
  if (!value) {
    const output = values.get(step.body.module.output ?? "");
    return textOf(output)?.trim() ?? output ?? values;
  }
  const result = value(scope.with("result", resultOf({ status: "unchanged", values }, false)));
  return result === OMIT ? null : result;
}
