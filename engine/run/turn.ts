import type { Value } from "../../apis/values/value.ts";
import type { Step } from "../compile/model.ts";
import type { Place } from "./place.ts";
import type { Scope } from "./scope.ts";

/** A step, or one item of its loop, about to be carried out. */
export interface Turn<Does extends Step["body"] = Step["body"]> {
  step: Step<Does>;
  scope: Scope;
  place: Place;
  label: string;
  item: Value | undefined;
}
