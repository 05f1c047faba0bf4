// The steps that the engine carries out itself, and the fields that only some steps have.
import { REPOSITORY_INCLUDE } from "../manifests/repository-includes.ts";
import { anyValue, fields, flag, mapOf, oneOrMany, text, textOr } from "../schema/fields.ts";
import { matching } from "../schema/fields.ts";
import { condition, stepList, variableName } from "./step.ts";

export const ASSERTION_FIELDS = {
  that: condition().describe("What must hold."),
  message: text().optional().describe("What to say if one does not."),
};

export const ROLE_FIELDS = {
  name: text().describe("Its folder in `roles/`."),
  steps: text().optional().describe("The file in its `steps/`. The default is `main`."),
  handlers: text().optional().describe("The file in its `handlers/`. The default is `main`."),
  defaults: text().optional().describe("The file in its `defaults/`. The default is `main`."),
  vars: text().optional().describe("The file in its `vars/`. The default is `main`."),
  private: flag().optional().describe("Only its own steps see its defaults and vars."),
  unlessDone: flag().optional().describe("Skips it if it has run with the same `vars` already."),
};

export const LOAD_VARS_FIELDS = {
  path: text().describe(
    "A file, or a folder in `vars/` whose files are read in the order of their paths.",
  ),
  as: variableName().optional().describe("Puts the values in a map of this name."),
  locals: flag().optional().describe("Gives them the rank of the TaskBook's `locals`."),
};

const nameOrTemplate = matching(
  /^[A-Za-z_]\w*$|\{\{/,
  "a variable name",
  "Use letters, digits and underscores, and do not start with a digit.",
  { also: [] },
);

/** A step has one of these in place of a module. */
export const CONTROL_STEPS = {
  set: mapOf(anyValue(), nameOrTemplate).describe(
    "Gives variables values for the rest of the run.",
  ),
  assert: fields(ASSERTION_FIELDS).describe("Fails unless its expressions hold."),
  fail: text().describe("Fails with this message."),
  log: anyValue().describe("Puts this in the step's report."),
  output: mapOf(anyValue(), variableName()).describe(
    "Records values for the Resource that the run is for, and so for its dependants.",
  ),
  include: textOr(REPOSITORY_INCLUDE).describe(
    "Runs the steps of a file beside the manifest, in `steps/` or in a Repository.",
  ),
  role: textOr(fields(ROLE_FIELDS)).describe(
    "Runs a role of `roles/`, with its own variables, handlers and files.",
  ),
  loadVars: textOr(fields(LOAD_VARS_FIELDS)).describe(
    "Reads variables from a file beside the manifest or in `vars/`.",
  ),
  stop: flag().describe("Ends this node's run as a success, with no further steps or handlers."),
  flushHandlers: flag().describe("Runs the handlers that are due now, not at the end."),
  steps: stepList().describe("A group of steps that share the fields beside it."),
};

export type ControlName = keyof typeof CONTROL_STEPS;

/** These go beside `steps`. */
export const GROUP_FIELDS = {
  validate: text()
    .optional()
    .describe("A command that checks the group's work. If it fails, the files are restored."),
  rescue: stepList().optional().describe("Steps that run if the group fails."),
  always: stepList().optional().describe("Steps that run last, whatever happened."),
};

export const HANDLER_FIELDS = {
  listen: oneOrMany(text()).optional().describe("Topics that notify it, besides its name."),
};

/** A file for `include` is this, or just a list of steps. */
export const INCLUDED_FILE = fields({
  params: mapOf(anyValue(), variableName())
    .optional()
    .describe("Each one's default, or null if the including step's `vars` must give it."),
  steps: stepList().optional().describe("Run in order."),
  handlers: stepList("handler").optional().describe("Steps that run at the end, if notified."),
});
