// A trail says which step made a claim, in a way that outlasts most edits: by the names, or else the
// modules and subjects as written, of the includes and loops on the way there, and by their items.
import { digestOf } from "../../apis/digest.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Step } from "../compile/model.ts";

const BEFORE_STEP = "\0";
const BEFORE_ITEM = "\n";
const ITEM_LENGTH = 12;

const marks = new WeakMap<Step, string>();

/** It holds neither separator. */
export function markOf(step: Step): string {
  const known = marks.get(step);
  if (known !== undefined) return known;

  const { body, written } = step;
  const key = body.type === "module" ? body.module.name : body.type;
  const subject = body.type === "module" ? body.module.subject.slice(0, 1) : [];
  const named =
    written.get("name") ?? (key === "steps" ? undefined : written.closest([key, ...subject]));
  const mark = `${key} ${encodeValue(named?.value ?? null)}`;
  marks.set(step, mark);
  return mark;
}

/** A plain group adds nothing, so steps can move into one and out of it. */
export function isPlainGroup({ body, loop }: Step): boolean {
  return body.type === "steps" && !loop;
}

export function trailOf(step: Step, outer: string, item: Value | undefined): string {
  if (isPlainGroup(step)) return outer;
  const own = outer + BEFORE_STEP + markOf(step);
  if (item === undefined) return own;
  return own + BEFORE_ITEM + digestOf(encodeValue(item)).slice(0, ITEM_LENGTH);
}

/** The mark of the step that a trail ends at. */
export function lastMarkOf(trail: string): string {
  return trail.slice(trail.lastIndexOf(BEFORE_STEP) + 1).split(BEFORE_ITEM)[0] ?? "";
}

/** The trail itself, and each that it goes through. */
export function* trailsTo(trail: string): Generator<string> {
  for (let end = 1; end < trail.length; end++) {
    if (trail[end] === BEFORE_STEP || trail[end] === BEFORE_ITEM) yield trail.slice(0, end);
  }
  yield trail;
}
