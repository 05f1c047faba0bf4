// The values of a Variable or a ClusterVariable, given and computed.
import { STEP_FIELDS } from "../../apis/kinds/step.ts";
import { COMPUTED_FIELDS } from "../../apis/kinds/variable.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { didYouMean } from "../../apis/suggest.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isMap } from "../../apis/values/value.ts";
import { NO_FILES } from "../job.ts";
import type { ActionModule } from "../module/module.ts";
import type { ModuleSet } from "../module/module-set.ts";
import { givenIn } from "./compilation.ts";
import { BookFiles } from "./files.ts";
import { Library } from "./library.ts";
import type { Call, Step } from "./model.ts";
import type { Problems } from "./problems.ts";
import { compileValue, compileVariables, refuseReserved } from "./value.ts";
import type { Evaluator, Variables } from "./value.ts";

const DEFAULT_REFRESH_MS = 600_000;

/** Being a computed value is the author's word that a command only reads. */
export const AS_QUERY = { readOnly: true };

export interface Computed {
  step: Step<Call<ActionModule>>;
  value: Evaluator | undefined;
  refreshMs: number;
}

export interface Definitions {
  values: Variables;
  computed: ReadonlyMap<string, Computed>;
}

export function compileDefinitions(
  spec: Sourced,
  modules: ModuleSet,
  problems: Problems,
): Definitions {
  const values = compileVariables(spec.get("values"), problems);
  const computed = new Map<string, Computed>();
  for (const [name, written] of spec.get("computed")?.entries() ?? []) {
    problems.attempt(written.keyAt, () => refuseReserved(name));
    if (values.has(name)) {
      const message = `"${name}" is both in "values" and in "computed"`;
      problems.add({ code: "InvalidValue", at: written.keyAt, message, remedy: "Keep one." });
    }
    const one = isMap(written.value) ? compileComputed(written, modules, problems) : undefined;
    if (one) computed.set(name, one);
  }
  return { values, computed };
}

function compileComputed(
  written: Sourced,
  modules: ModuleSet,
  problems: Problems,
): Computed | undefined {
  const given = givenIn(written);
  const allowed = Object.keys(COMPUTED_FIELDS);
  for (const [key, { keyAt }] of given) {
    if (!Object.hasOwn(STEP_FIELDS, key) || allowed.includes(key)) continue;
    const message = `a computed value has no field "${key}"`;
    problems.add({ code: "UnknownField", at: keyAt, message, remedy: didYouMean(key, allowed) });
  }

  const library = new Library(new BookFiles(NO_FILES), modules);
  const step = library.compilation(problems).compileStep(written, allowed);
  if (step && !onlyReads(step)) {
    problems.add({
      code: "InvalidValue",
      at: written.at,
      message: "a computed value needs a step that only reads",
      remedy: 'Use a query such as "read" or "http" with GET, or a command with no guard.',
    });
  }

  const [value, refresh] = [given.get("value"), given.get("refresh")];
  if (refresh && step?.once) {
    const message = 'a value that is made "once" is never refreshed';
    problems.add({ code: "InvalidValue", at: refresh.keyAt, message, remedy: 'Remove "refresh".' });
  }
  const parseRefresh = (): number | undefined =>
    refresh && parseWith(COMPUTED_FIELDS.refresh, refresh, "refresh");
  const rest = {
    value: value && compileValue(value, problems),
    refreshMs: problems.attempt(refresh?.at, parseRefresh) ?? DEFAULT_REFRESH_MS,
  };
  return step && onlyReads(step) ? { step, ...rest } : undefined;
}

export function onlyReads(step: Step): step is Step<Call<ActionModule>> {
  const { body } = step;
  if (body.type !== "module" || body.module.type !== "action") return false;
  const { module, parameters } = body;
  const given = givenIn(step.written.closest([module.name]));
  if (module.guardedBy?.some((name) => given.has(name))) return false;
  const stated = Object.entries(parameters.literal).filter(([name]) => given.has(name));
  return module.isQuery({ ...parameters.literal, ...AS_QUERY, ...Object.fromEntries(stated) });
}
