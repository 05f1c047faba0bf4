// A parsed regular expression, with its flags already applied.
import type { Anchor, CharacterSet } from "./characters.ts";

export type Part =
  | { kind: "character"; set: CharacterSet; literal?: string }
  | { kind: "anchor"; holds: Anchor }
  | { kind: "sequence"; parts: Part[] }
  | { kind: "choice"; branches: Part[] }
  | { kind: "group"; group: number; body: Part }
  | { kind: "atomic"; body: Part }
  | { kind: "look"; body: Part; isNegated: boolean; behind: number }
  | { kind: "repeat"; body: Part; min: number; max: number; isLazy: boolean }
  | { kind: "reference"; group: number; body: Part; ignoresCase: boolean }
  | { kind: "condition"; group: number; branches: [yes: Part, no: Part] };

export type PartOf<Kind> = Extract<Part, { kind: Kind }>;

export interface Tree {
  root: Part;
  groupCount: number;
  names: ReadonlyMap<string, number>;
  /** Whether what a group captured can decide a match. */
  readsGroups: boolean;
}

/** How many characters a part matches, or NaN if that varies. */
export function widthOf(part: Part): number {
  switch (part.kind) {
    case "character":
      return 1;
    case "anchor":
    case "look":
      return 0;
    case "sequence":
      return part.parts.reduce((sum, inner) => sum + widthOf(inner), 0);
    case "choice":
    case "condition":
      return part.branches.map(widthOf).reduce((a, b) => (a === b ? a : NaN));
    case "repeat": {
      const width = part.max === 0 ? 0 : widthOf(part.body);
      return width === 0 || part.min === part.max ? width * part.min : NaN;
    }
    default:
      return widthOf(part.body);
  }
}

/** The parts that every match passes through, in order. */
export function spineOf(part: Part): Part[] {
  if (part.kind === "sequence") return part.parts.flatMap(spineOf);
  return part.kind === "group" ? spineOf(part.body) : [part];
}
