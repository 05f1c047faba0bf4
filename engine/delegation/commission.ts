import { decodeValue } from "../../apis/values/codec.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Call } from "../compile/model.ts";
import { compileTaskBook } from "../compile/taskbook.ts";
import { whenReady } from "../not-yet.ts";
import { markOf } from "../ownership/trail.ts";
import type { RunState } from "../run/state.ts";
import type { Turn } from "../run/turn.ts";
import { recording, type Copy } from "./copies.ts";
import { delegatedSteps } from "./delegated-steps.ts";
import type { Commission } from "./messages.ts";
import { NarrowScope } from "./narrow-scope.ts";

/** Renders the step's parameters and templates, only to see what they read. */
export async function commissionOf(
  { job, catalog, globals, secrets, secretReader }: RunState,
  { step, scope, place, label }: Turn<Call>,
  node: string,
): Promise<Omit<Commission, "mayChange" | "timeoutMs">> {
  const { module, parameters } = step.body;
  const variables: Commission["variables"] = [];
  const read = recording((name) => scope.lookup(name), variables);
  const watched = new NarrowScope({ ...globals, files: scope.bookFiles }, read, () =>
    scope.names(),
  );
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

  const values = variables.map(([, copy]) => valuesIn(copy));
  const objection = secretReader.objectionTo(values, { nodes: [node] });
  if (objection) throw objection;

  const steps = delegatedSteps(compileTaskBook(job.taskBook, catalog.modules));
  return {
    step: [...steps.keys()].indexOf(step),
    mark: markOf(step),
    label: secrets.mask(label),
    variables,
    secrets: secrets.within(values),
    declared: secrets.within(values, "declared"),
    isSecret: place.isSecret,
    isVerifying: place.isVerifying,
  };
}

function valuesIn(copy: Copy): Value {
  if (copy.is === "value") return decodeValue(copy.text);
  if (copy.is === "list") return copy.items.map(valuesIn);
  return "entries" in copy ? copy.entries.map(([, part]) => valuesIn(part)) : null;
}
