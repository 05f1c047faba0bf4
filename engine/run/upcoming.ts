// The turns that follow one, each as the runner will set it up when it gets there.
import type { Value } from "../../apis/values/value.ts";
import type { Step } from "../compile/model.ts";
import { Frame } from "./frame.ts";
import { namesAt } from "./loop.ts";
import { placeOf, within, type Place, type Upcoming } from "./place.ts";
import { Scope, type Globals } from "./scope.ts";

/** As far as the next loop. */
export function* stepsAfter(
  steps: readonly Step[],
  present: number,
  outer: Place,
  globals: Globals,
): Generator<Upcoming> {
  for (let index = present + 1; index < steps.length; index++) {
    const step = steps[index];
    if (!step || step.loop) return;
    const place = placeOf(step, index, outer);
    yield { step, place, scope: new Scope(globals, Frame.of(step, place.frame)) };
  }
}

export function* itemsAfter(
  items: Value[],
  present: number,
  { step, scope, place }: Upcoming,
): Generator<Upcoming> {
  for (let index = present + 1; step.loop && index < items.length; index++) {
    const context = scope.withItem(namesAt(step.loop, items, index));
    yield { step, scope: context, place: within(place, index), item: items[index] };
  }
}
