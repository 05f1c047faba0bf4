// What a Beacon checks or watches.
import { CHECK_FIELDS, WATCH } from "../../apis/kinds/beacon.ts";
import { STEP_FIELDS } from "../../apis/kinds/step.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isMap } from "../../apis/values/value.ts";
import { NO_FILES } from "../job.ts";
import { absolutePath } from "../module/fields.ts";
import type { ActionModule, Module, Signature } from "../module/module.ts";
import type { ModuleSet } from "../module/module-set.ts";
import { givenIn, regrouped } from "./compilation.ts";
import { onlyReads } from "./computed.ts";
import { compileCondition, type Condition } from "./condition.ts";
import { BookFiles } from "./files.ts";
import { Library } from "./library.ts";
import type { Call, Step } from "./model.ts";
import { Parameters } from "./parameters.ts";
import type { Problems } from "./problems.ts";
import { compileVariables } from "./value.ts";

const WATCHING: Signature = { name: "Beacon", parameters: { watch: absolutePath() } };

/** For each field of a step, the Beacon's own that does its work. */
const COUNTERPARTS = new Map([
  ["when", "when"],
  ["failedWhen", "when"],
  ["timeout", "timeout"],
  ["retry", "failures"],
  ["vars", "vars"],
]);

export type CompiledBeacon = { when: Condition | undefined } & (
  { check: Step<Call<ActionModule>> } | { watch: Parameters }
);

export function compileBeacon(
  spec: Sourced,
  modules: ModuleSet,
  problems: Problems,
): CompiledBeacon | undefined {
  compileVariables(spec.get("vars"), problems);
  const when = compileCondition(spec.get("when"), problems);
  const given = givenIn(spec);
  const [written, path] = [given.get("check"), given.get("watch")];
  // The kind's schema says what is wrong with the rest.
  if (path && WATCH.safeParse(path.value).success) {
    return { when, watch: new Parameters(WATCHING, regrouped([["watch", path]], path), problems) };
  }
  if (!written || !isMap(written.value)) return undefined;
  if (written.get("watch")) return { when, watch: new Parameters(WATCHING, written, problems) };
  const check = compileCheck(written, modules, problems);
  return check && { when, check };
}

function compileCheck(
  written: Sourced,
  modules: ModuleSet,
  problems: Problems,
): Step<Call<ActionModule>> | undefined {
  for (const [key, { keyAt: at }] of givenIn(written)) {
    if (!Object.hasOwn(STEP_FIELDS, key) || Object.hasOwn(CHECK_FIELDS, key)) continue;
    const counterpart = COUNTERPARTS.get(key);
    const remedy = counterpart ? `Give the Beacon "${counterpart}", beside "check".` : "Remove it.";
    problems.add({ code: "UnknownField", at, message: `a check has no field "${key}"`, remedy });
  }

  const library = new Library(new BookFiles(NO_FILES), modules.map(asInCheck));
  const step = library.compilation(problems).compileStep(written);
  if (!step || onlyReads(step)) return step;
  problems.add({
    code: "InvalidValue",
    at: written.at,
    message: "a Beacon's check must only read, and this one could change the host",
    remedy:
      'Use a query such as "stat" or "http" with GET, or a command with no guard. ' +
      "Changes belong in a Trigger.",
  });
  return undefined;
}

/** A resource that has a query of its own goes by that in a check. */
export function asInCheck(module: Module): Module {
  const query = module.type === "resource" ? module.asCheck : undefined;
  return query ? { ...query, name: module.name } : module;
}
