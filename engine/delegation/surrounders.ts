// `env` and `runAs` of a delegated step. They decide what runs and as whom, so the other node takes
// them from the TaskBook, and from the asking node only the values that they read.
import type { Step } from "../compile/model.ts";
import type { CompiledTaskBook } from "../compile/taskbook.ts";
import { stepsIn, topOf } from "./delegated-steps.ts";

/** Those that have `env` or `runAs`, in an order that goes by the TaskBook alone. */
export function surroundingSteps(book: CompiledTaskBook): Step[] {
  const all = new Set([...topOf(book), ...book.verify]);
  for (const step of all) for (const inner of stepsIn(step, book)) all.add(inner);
  return [...all].filter(({ surrounds }) => surrounds);
}

/** Whether there is a way to the step that passes exactly these, outermost first. */
export function canBeUnder(
  target: Step,
  chain: readonly unknown[],
  book: CompiledTaskBook,
): boolean {
  const seen = new Map<Step, Set<number>>();
  const queue = [...topOf(book), ...book.verify].map((step): [Step, number] => [step, 0]);
  for (const [step, before] of queue) {
    if (step.surrounds && chain[before] !== step) continue;
    const passed = before + Number(step.surrounds);
    if (step === target && passed === chain.length) return true;

    const counts = seen.get(step) ?? new Set();
    if (counts.has(passed)) continue;
    seen.set(step, counts.add(passed));
    for (const inner of stepsIn(step, book)) queue.push([inner, passed]);
  }
  return false;
}
