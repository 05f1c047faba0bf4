import { decodeValue } from "../../apis/values/codec.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Call } from "../compile/model.ts";
import { compileTaskBook } from "../compile/taskbook.ts";
import { whenReady } from "../not-yet.ts";
import { markOf } from "../ownership/trail.ts";
import type { Scope } from "../run/scope.ts";
import type { RunState } from "../run/state.ts";
import { renderSurroundings, surroundersOf } from "../run/surroundings.ts";
import type { Turn } from "../run/turn.ts";
import { recording, type Copy } from "./copies.ts";
import { delegatedSteps } from "./delegated-steps.ts";
import type { Commission } from "./messages.ts";
import { NarrowScope } from "./narrow-scope.ts";
import { surroundingSteps } from "./surrounders.ts";

/** Renders the step's parameters and templates, only to see what they read. */
export async function commissionOf(
  { job, catalog, globals, secrets, secretReader }: RunState,
  { step, scope, place, label }: Turn<Call>,
  node: string,
): Promise<Omit<Commission, "mayChange" | "timeoutMs">> {
  const { module, parameters } = step.body;
  const variables: Commission["variables"] = [];
  const watch = (real: Scope, copies: Commission["variables"]): Scope => {
    const read = recording((name) => real.lookup(name), copies);
    return new NarrowScope({ ...globals, files: real.bookFiles }, read, () => real.names());
  };
  const watched = watch(scope, variables);
  await whenReady(() => {
    const spec = parameters.render(watched);
    for (const [name, syntax] of Object.entries(module.syntax ?? {})) {
      const path = spec[name];
      if (typeof path !== "string") continue;
      if (syntax === "templateFile") watched.files.render(path);
      // So that they count among the run's inputs.
      if (syntax === "file") watched.files.read(path);
      if (syntax === "folder") watched.files.tree(path);
    }
  });

  const book = compileTaskBook(job.taskBook, catalog.modules);
  const surrounders: Commission["surrounders"] = [];
  for (const around of surroundersOf({ step, scope, place })) {
    const copies: Commission["variables"] = [];
    const seen = { step: around.step, scope: watch(around.scope, copies) };
    await whenReady(() => renderSurroundings([seen]));
    surrounders.push({ step: surroundingSteps(book).indexOf(around.step), variables: copies });
  }

  const sent = [variables, ...surrounders.map((it) => it.variables)].flat();
  const values = sent.map(([, copy]) => valuesIn(copy));
  const objection = secretReader.objectionTo(values, { nodes: [node] });
  if (objection) throw objection;

  const steps = delegatedSteps(book);
  return {
    step: [...steps.keys()].indexOf(step),
    mark: markOf(step),
    label: secrets.mask(label),
    variables,
    surrounders,
    secrets: secrets.within(values),
    declared: secrets.within(values, "declared"),
    roots: scope.bookFiles.outlook.roots,
    isDryRun: place.dryRun !== undefined,
    isSecret: place.isSecret,
    isVerifying: place.isVerifying,
  };
}

function valuesIn(copy: Copy): Value {
  if (copy.is === "value") return decodeValue(copy.text);
  if (copy.is === "list") return copy.items.map(valuesIn);
  return "entries" in copy ? copy.entries.map(([, part]) => valuesIn(part)) : null;
}
