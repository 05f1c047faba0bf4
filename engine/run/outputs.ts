// What a run hands on to whoever started it, as a Resource does to its dependants.
import { LIMITS } from "../../apis/limits.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { isMap, textOf, type Value } from "../../apis/values/value.ts";
import type { Single } from "../compile/model.ts";
import type { Outcome } from "./outcome.ts";
import type { RunState } from "./state.ts";
import type { Turn } from "./turn.ts";

/** Outputs are shown to every viewer, so one that holds a secret is never recorded. */
export function withOutputs(run: RunState, { step, place }: Turn<Single>, done: Outcome): Outcome {
  const { body } = step;
  const isGiven = body.type === "output" || (body.type === "module" && body.module.hasOutputs);
  const outputs = isGiven && !run.job.isPlan ? done.values?.get("outputs") : undefined;
  if (!isMap(outputs) || outputs.size === 0) return done;

  const isSecret = (text: string): boolean => run.secrets.mask(text) !== text;
  const hidden = [...outputs]
    .filter(([, value]) => place.isSecret || wordsIn(value).some(isSecret))
    .map(([name]) => name);
  if (hidden.length > 0 && body.type === "output") return refused(done, holdsSecret(hidden));

  const text = encodeValue(new Map([...outputs].filter(([name]) => !hidden.includes(name))));
  if (Buffer.byteLength(text) > LIMITS.outputBytes) return refused(done, TOO_LARGE);
  const remark = hidden.length > 0 ? [`not recorded, being secret: ${hidden.join(", ")}`] : [];
  const note = [done.note ?? [], remark].flat().join("; ");
  return { ...done, outputs: text, note: note || undefined };
}

function wordsIn(value: Value): string[] {
  if (Array.isArray(value)) return value.flatMap(wordsIn);
  if (isMap(value)) return [...value].flatMap(([key, part]) => [key, ...wordsIn(part)]);
  return [textOf(value) ?? ""];
}

function refused(done: Outcome, problem: ProblemData): Outcome {
  return { ...done, status: "failed", problem: done.problem ?? problem };
}

function holdsSecret([name]: string[]): ProblemData {
  return {
    code: "InvalidValue",
    message: `the output "${name}" holds a secret, and outputs are shown to every viewer`,
    remedy: 'Keep it in a Secret that both TaskBooks read. "generate" makes one.',
  };
}

const TOO_LARGE: ProblemData = {
  code: "LimitExceeded",
  message: `its outputs hold more than ${LIMITS.outputBytes / 1024} KiB`,
  remedy: "Give names and addresses, and leave large things where they are.",
};
