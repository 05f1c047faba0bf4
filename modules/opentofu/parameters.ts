import { anyMap, flag, mapOf, matching, text, type Fields } from "../../apis/schema/fields.ts";
import { STATE_NAME, STATE_NAME_REMEDY } from "../../apis/tofu-state.ts";
import { absolutePath, presence, printable } from "../../engine/module/index.ts";
import { environmentName } from "../../apis/kinds/step.ts";

const INNER_FOLDER = /^(?!\/)(?!(.*\/)?\.\.(\/|$))[^\0]+$/s;

export const PARAMETERS = {
  name: matching(STATE_NAME, "the name of a state", STATE_NAME_REMEDY).describe(
    "Names the state. All steps of the namespace that give this name share it.",
  ),
  source: text()
    .optional()
    .describe("The folder of `.tf` files, beside the manifest or in `files/`."),
  path: absolutePath().optional().describe("Such a folder on the node, instead."),
  root: matching(INNER_FOLDER, "a folder within it", 'Write it like "envs/prod".')
    .optional()
    .describe("The folder of the root module within that, if it uses modules beside it."),
  state: presence().describe("`absent` destroys all that the state has."),
  allowDestroy: flag()
    .default(true)
    .describe("Without it, a plan that destroys or replaces what is not tainted is refused."),
  vars: anyMap().optional().describe("Input variables, of any type."),
  env: mapOf(printable(), environmentName())
    .optional()
    .describe("Variables added to tend's own environment, such as a provider's credentials."),
  program: text()
    .optional()
    .describe("The default is `tofu`, or `terraform` if only that is on the node's PATH."),
};

export type Spec = Fields<typeof PARAMETERS>;
