// Reads a plan, as OpenTofu shows it and as it describes it in JSON.
import { fromPlain } from "../../apis/values/plain.ts";
import type { Value, ValueMap } from "../../apis/values/value.ts";
import { maskerOf } from "../../engine/module/index.ts";

/** `true`, or the value's own shape with `true` at some of its parts. */
type Marks = unknown;

interface Change {
  actions: string[];
  before?: unknown;
  after?: unknown;
  after_unknown?: Marks;
  before_sensitive?: Marks;
  after_sensitive?: Marks;
}

export interface Description {
  variables?: Record<string, { value: unknown }>;
  resource_changes?: {
    address: string;
    change: Change;
    action_reason?: string;
    deposed?: string;
  }[];
  resource_drift?: { change: Change }[];
  output_changes?: Record<string, Change>;
  configuration?: { root_module?: { variables?: Record<string, { sensitive?: boolean }> } };
}

export interface Outputs {
  open: ValueMap;
  sensitive: ValueMap;
  /** Whether some are known only after the apply. */
  isPartial?: boolean;
}

const FIRST_LINE = /^( {2}# |Changes to Outputs:)/;
const ACTIONS = /will perform the following actions:$/;
const MARKER = /^( *)([-+~]|-\/\+|\+\/-|<=) (.*)$/;

/** OpenTofu itself shows a sensitive value once a provider has copied it to another attribute. */
export function maskerFor(plan: Description): (text: string) => string {
  const changes = [
    ...[...(plan.resource_changes ?? []), ...(plan.resource_drift ?? [])].map((it) => it.change),
    ...Object.values(plan.output_changes ?? {}),
  ];
  return maskerOf(
    fromPlain([
      sensitiveVariablesIn(plan),
      changes.map((it) => marked(it.before, it.before_sensitive)),
      changes.map((it) => marked(it.after, it.after_sensitive)),
    ]),
  );
}

export function sensitiveVariablesIn({ configuration, variables }: Description): Value {
  const declared = Object.entries(configuration?.root_module?.variables ?? {});
  return fromPlain(declared.map(([name, { sensitive }]) => sensitive && variables?.[name]?.value));
}

/** Without the legend, and with each marker at the start of its line, as in a diff. */
export function diffLines(shown: string): string[] {
  const lines = shown.trimEnd().split("\n");
  const actions = lines.findIndex((line) => ACTIONS.test(line));
  const start = lines.findIndex((line, index) => index > actions && FIRST_LINE.test(line));
  const end = lines.findIndex((line) => /^(You can apply this plan|Warning: |─)/.test(line));
  return lines
    .slice(Math.max(0, start), end > start ? end : undefined)
    .filter((line) => line.trim() !== "")
    .map((line) => line.replace(MARKER, "$2$1 $3"));
}

/** The addresses of what it destroys, but for the remains of an apply that has failed. */
export function doomedIn({ resource_changes: changes = [] }: Description): string[] {
  return changes
    .filter(({ change }) => change.actions.includes("delete"))
    .filter((it) => it.action_reason !== "replace_because_tainted" && it.deposed === undefined)
    .map(({ address }) => address);
}

export function foreseenOutputs(plan: Description): Outputs {
  const outputs: Outputs = { open: new Map(), sensitive: new Map() };
  for (const [name, change] of Object.entries(plan.output_changes ?? {})) {
    if (hasMark(change.after_unknown)) outputs.isPartial = true;
    else if (!change.actions.includes("delete")) {
      const among = hasMark(change.after_sensitive) ? outputs.sensitive : outputs.open;
      among.set(name, fromPlain(change.after));
    }
  }
  return outputs;
}

function marked(value: unknown, marks: Marks): unknown[] {
  if (marks === true) return [value];
  if (!isNested(value) || !isNested(marks)) return [];
  return Object.entries(marks).flatMap(([key, inner]) => marked(value[key], inner));
}

function hasMark(marks: Marks): boolean {
  return marks === true || (isNested(marks) && Object.values(marks).some(hasMark));
}

function isNested(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
