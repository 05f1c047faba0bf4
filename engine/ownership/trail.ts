// A trail says which step made a claim, in a way that outlasts most edits: by the modules and subjects,
// as written, of the step and of the includes and loops on the way to it, and by their items.
import { digestOf } from "../../apis/digest.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { isMap, type Value } from "../../apis/values/value.ts";
import { subjectOf } from "../compile/identity.ts";
import type { Step } from "../compile/model.ts";

const BEFORE_STEP = "\0";
const BEFORE_ITEM = "\n";
const ITEM_LENGTH = 12;
const STEP_LISTS = ["steps", "always"];

const marks = new WeakMap<Step, string>();

/** It holds neither separator. */
export function markOf(step: Step): string {
  const known = marks.get(step);
  if (known !== undefined) return known;

  const mark = subjectOf(step).join(" ");
  marks.set(step, mark);
  return mark;
}

/** Every mark that a step of these specs could have, without compiling them. */
export function marksIn(specs: readonly Value[]): Set<string> {
  const found = new Set<string>();
  const visit = (value: Value): void => {
    if (Array.isArray(value)) value.forEach(visit);
    for (const [key, part] of isMap(value) ? value : []) {
      const subjects = isMap(part) ? [...part.values()] : [part];
      if (!STEP_LISTS.includes(key)) for (const it of subjects) found.add(markFor(key, it));
      visit(part);
    }
  };
  specs.forEach(visit);
  return found;
}

function markFor(key: string, subject: Value): string {
  return `${key} ${encodeValue(subject)}`;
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

/** Those of the steps on a trail, outermost first. */
export function marksOn(trail: string): string[] {
  return trail
    .split(BEFORE_STEP)
    .slice(1)
    .map((part) => part.split(BEFORE_ITEM)[0] ?? "");
}

export function hasItem(trail: string): boolean {
  return trail.includes(BEFORE_ITEM);
}

/** The trail itself, and each that it goes through. */
export function* trailsTo(trail: string): Generator<string> {
  for (let end = 1; end < trail.length; end++) {
    if (trail[end] === BEFORE_STEP || trail[end] === BEFORE_ITEM) yield trail.slice(0, end);
  }
  yield trail;
}
