import * as z from "zod";
import {
  anyMap,
  anyValue,
  duration,
  fields,
  flag,
  matching,
  oneOf,
  wholeNumber,
} from "../schema/fields.ts";
import { listOf, mapOf, oneOrMany, text, type Fields, type Schema } from "../schema/fields.ts";
import { writtenAs, type StepRole } from "../schema/form.ts";
import type { Value } from "../values/value.ts";

/** The names that tend itself gives to templates. */
export const RESERVED_NAMES = [
  "node",
  "nodes",
  "groups",
  "facts",
  "run",
  "secrets",
  "event",
  "omit",
];

export function variableName(): Schema<string> {
  return matching(
    /^[A-Za-z_][A-Za-z0-9_]*$/,
    "a variable name",
    "Use letters, digits and underscores, and do not start with a digit.",
    { also: [] },
  );
}

// The engine checks what these hold. Their forms are for editors and the reference.

export function stepList(role: StepRole = "step"): Schema<Value[]> {
  return listOf(writtenAs({ type: "step", role }, anyValue()));
}

const expression = writtenAs(
  { type: "text", what: "an expression", also: ["boolean"] },
  anyValue(),
);

export function condition(): Schema<Value> {
  return writtenAs({ type: "list", item: expression, mayBeLone: true }, anyValue());
}

const loopItems = writtenAs({ type: "list", item: anyValue() }, anyValue());

export function environmentName(): Schema<string> {
  return matching(/^[^=\0]+$/, "a variable's name", 'Leave out the "=".');
}

/** A boolean is spelt as a template prints it. */
const environmentValue = writtenAs(
  { type: "text", also: ["number", "boolean"] },
  z.preprocess(
    (value) => (typeof value === "boolean" ? (value ? "True" : "False") : value),
    text(),
  ),
);

/** `true` stands for `run`. */
export function once<const Reach extends string>(
  ...others: Reach[]
): Schema<"run" | Reach | undefined> {
  const reaches = ["run", ...others];
  const reach = oneOf<["run", ...Reach[]]>("run", ...others);
  return writtenAs(
    {
      type: "text",
      what: `${reaches.join(", ")} or a boolean`,
      pattern: new RegExp(`^(?:${reaches.join("|")})$`),
      also: ["boolean"],
    },
    z.preprocess((value) => {
      const isOn = flag().safeParse(value).data;
      return isOn === undefined ? value : isOn ? "run" : undefined;
    }, reach.optional()),
  );
}

export const RETRY_FIELDS = {
  until: condition().optional().describe("Expressions over `result`. The default is no failure."),
  attempts: wholeNumber(1, 100_000).default(3).describe("The most times that it runs."),
  every: duration().optional().describe("The pause between attempts. The default is 5s."),
};

export const RETRY = fields(RETRY_FIELDS);

/**
 * The envelope of a step: all of its fields but the one that names its module.
 * The engine, which is handed the modules, checks the whole step.
 */
export const STEP_FIELDS = {
  name: text().optional().describe("A label for reports."),
  tags: oneOrMany(text()).optional().describe("Labels for `--tags` and `--skip-tags`."),
  ownTags: oneOrMany(text())
    .optional()
    .describe("Tags of an include or a role that the steps inside do not inherit."),
  vars: anyMap().optional().describe("Variables for this step alone."),
  locals: anyMap().optional().describe("Like `vars`, but they lose to `--var` and to `set`."),
  when: condition().optional().describe("It runs only if all of these hold."),
  whenEach: condition()
    .optional()
    .describe("A condition that each step of a group, include or role tests for itself."),
  loop: loopItems.optional().describe("Runs it for each item. A template may yield the list."),
  as: variableName().optional().describe("The name of the loop's item. The default is `item`."),
  indexAs: variableName().optional().describe("A name for the item's position, from 0."),
  loopAs: variableName()
    .optional()
    .describe("A name for the loop: its `index`, `first`, `last`, `length` and so on."),
  label: anyValue().optional().describe("What reports show in place of the loop's item."),
  keepGoing: flag().optional().describe("Tries the other items after one fails, and then fails."),
  derive: mapOf(anyValue())
    .optional()
    .describe("Adds or replaces fields of its result, by templates over `result`."),
  register: variableName().optional().describe("Keeps the step's result under this name."),
  keep: flag()
    .optional()
    .describe("The TaskBooks that come `after` see the variables that it gives."),
  notify: oneOrMany(text()).optional().describe("Handlers to run at the end, if it changed."),
  changedWhen: condition().optional().describe("Decides whether it changed, from `result`."),
  failedWhen: condition().optional().describe("Decides whether it failed, from `result`."),
  ignoreErrors: flag().optional().describe("Goes on after this step fails."),
  ignoreEach: flag()
    .optional()
    .describe("`ignoreErrors` for each step of a group, include or role."),
  retry: RETRY.optional().describe("Repeats the step until an expression holds."),
  timeout: duration().optional().describe("A time limit. The default is the Config's, 1h."),
  dryRun: flag().optional().describe("Only plans it, also in a real run."),
  secret: flag().optional().describe("Its result is stored and hidden like a Secret."),
  serial: wholeNumber(1).optional().describe("At most this many nodes are in it at once."),
  barrier: flag().optional().describe("No node goes on until all of its batch have finished it."),
  once: once("first", "cluster")
    .optional()
    .describe("One node runs it, and all get the result: in a Run, or for good."),
  node: text().optional().describe("Runs it on that node, on this node's behalf."),
  env: mapOf(environmentValue, environmentName())
    .optional()
    .describe("Environment variables for the programs that it runs, or that its steps run."),
  runAs: matching(/^[^\0\n:]+$/, "a name or an id", "Write it like www-data or 33.")
    .optional()
    .describe("The user who runs its commands, and owns the files that it makes."),
};

export type StepFields = Fields<typeof STEP_FIELDS>;
