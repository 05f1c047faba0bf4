// Works out computed values, when they are first read.
import { digestOf } from "../../apis/digest.ts";
import { asProblem, Problem } from "../../apis/problem.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import { textOf, type Value, type ValueMap } from "../../apis/values/value.ts";
import { AS_QUERY, type Computed } from "../compile/computed.ts";
import type { Settings } from "../compile/model.ts";
import type { Spec } from "../compile/parameters.ts";
import type { Observation, VariableLayer } from "../job.ts";
import type { ResultCache } from "../journal/result-cache.ts";
import { Unknowable } from "../module/overlay.ts";
import { onDemand, whenReady } from "../not-yet.ts";
import { OMIT } from "../template/contract.ts";
import type { Forecast } from "./forecast.ts";
import { hostOf } from "./host.ts";
import { resultOf, type Outcome } from "./outcome.ts";
import { unmetBy, withRetries } from "./retry.ts";
import type { GlobalVariable, Scope } from "./scope.ts";
import type { HostOptions } from "./options.ts";
import { judge } from "./verdict.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
const FAILED = "failed";

export class Computer {
  /** What each value that was read came to. */
  readonly observations: Observation[] = [];
  private readonly cache: ResultCache;
  private readonly options: HostOptions;
  private readonly forecast: Forecast;

  constructor(cache: ResultCache, options: HostOptions, forecast: Forecast) {
    this.forecast = forecast;
    this.cache = cache;
    this.options = options;
  }

  /** Its value is the same for the whole run. */
  variable(layer: VariableLayer, name: string, computed: Computed): GlobalVariable {
    const id = `${layer.kind}/${layer.namespace}/${layer.name}/${name}`;
    let scope: Scope;
    const read = onDemand(() =>
      this.observe({ id, name, refreshMs: computed.refreshMs }, computed, scope),
    );
    return {
      at: computed.step.at,
      evaluate: (reader) => {
        scope = reader.outsideSteps(computed.step.vars);
        return read();
      },
    };
  }

  private async observe(
    about: Pick<Observation, "id" | "name" | "refreshMs">,
    computed: Computed,
    scope: Scope,
  ): Promise<Value> {
    try {
      const { values, expiresAt } = await this.resultOf(about.id, computed, scope);
      const value = await whenReady(() => valueOf(computed, values, scope));
      this.observations.push({ ...about, digest: digestOf(encodeValue(value)), dueAt: expiresAt });
      return value;
    } catch (error) {
      this.observations.push({ ...about, digest: FAILED, dueAt: Date.now() + computed.refreshMs });
      const { code, message, remedy, at = computed.step.at } = asProblem(error);
      const mayPassLater = ["StepFailed", "NotFound"].includes(code) && this.forecast.hasChanges;
      if (error instanceof Unknowable || mayPassLater) {
        throw new Unknowable(
          `"${about.name}" cannot be computed before the changes above are made`,
        );
      }
      // Whatever the cause, the value is not merely undefined.
      const whole = `cannot compute "${about.name}": ${message}`;
      throw new Problem({ code: "StepFailed", at, message: whole, remedy });
    }
  }

  private async resultOf(
    id: string,
    { step, refreshMs }: Computed,
    scope: Scope,
  ): Promise<{ values: ValueMap; expiresAt: number }> {
    const spec = await whenReady(() => step.body.parameters.render(scope));
    const key = digestOf(encodeValue([id, step.written.value, fromPlain(spec)]));
    const cached = this.cache.get(key, refreshMs);
    if (cached && (await whenReady(() => stillPasses(step, scope, cached.values)))) return cached;

    const { values = new Map(), problem } = await this.query(step, spec, scope);
    if (problem) throw new Problem(problem);
    const result = { values, expiresAt: Date.now() + refreshMs };
    this.cache.set(key, result);
    return result;
  }

  private async query(step: Computed["step"], spec: Spec, scope: Scope): Promise<Outcome> {
    const { options } = this;
    const { module } = step.body;
    const timeout = await whenReady(() => step.settings.renderOne("timeout", scope));
    const deadline = performance.now() + ((timeout as Settings["timeout"]) ?? DEFAULT_TIMEOUT_MS);
    const host = hostOf(options, deadline, this.forecast);
    return withRetries(step, scope, { deadline, signal: options.signal }, async () => {
      const finding = await module.perform({ ...spec, ...AS_QUERY }, host);
      if (finding.unforeseen !== undefined) throw new Unknowable(finding.unforeseen);
      return whenReady(() => judge(step, scope, { status: "unchanged", ...finding }));
    });
  }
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
