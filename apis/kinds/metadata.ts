import { anyValue, fields, mapOf, matching, text, type Schema } from "../schema/fields.ts";
import { writtenAs } from "../schema/form.ts";
import { LABEL_KEY, LABEL_VALUE, type Labels } from "../selector.ts";

const MAX_ANNOTATION_CHARACTERS = 32_768;

export function objectName(): Schema<string> {
  return matching(
    /^(?=.{1,63}$)[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?$/,
    "a name",
    'Use up to 63 letters, digits, ".", "_" and "-", starting and ending with a letter or digit.',
  );
}

function labelKey(): Schema<string> {
  return matching(
    LABEL_KEY,
    "a label key",
    'Use letters, digits, ".", "_", "-" and "/", starting with a letter or digit.',
  );
}

function asLabels(map: Map<string, string>): Labels {
  return Object.fromEntries(map);
}

export function labels(): Schema<Labels> {
  const what = "a label value";
  const value = matching(
    LABEL_VALUE,
    what,
    "Use letters, digits and . _ - / : @ +. Free text belongs in annotations.",
  );
  // YAML makes a boolean of `spare: true`, where a label's text was meant.
  const label = anyValue().transform((given): unknown =>
    typeof given === "boolean" ? `${given}` : given,
  );
  writtenAs({ type: "text", what, pattern: LABEL_VALUE, also: ["number", "boolean"] }, label);
  return mapOf(label.pipe(value), labelKey()).transform(asLabels);
}

const annotations = mapOf(text(), labelKey())
  .refine((map) => [...map].flat().join("").length <= MAX_ANNOTATION_CHARACTERS, {
    error: `they hold more than ${MAX_ANNOTATION_CHARACTERS} characters`,
    params: { remedy: "Keep large values in a Variable." },
  })
  .transform(asLabels);

export const LONGEST_DISPLAY_NAME = 253;

export const METADATA = fields({
  name: objectName().describe("Unique among its kind, within its namespace."),
  namespace: objectName().optional().describe("The default is `-n`, else `default`."),
  displayName: matching(
    new RegExp(`^.{0,${LONGEST_DISPLAY_NAME}}$`),
    "a display name",
    `Use one line of up to ${LONGEST_DISPLAY_NAME} characters.`,
  )
    .optional()
    .describe("Free text, which may change."),
  labels: labels().default({}).describe("Short values for selectors to match."),
  annotations: annotations.default({}).describe("Any text, for people and other tools."),
  apiVersion: text().optional().describe("The version of the manifest's format."),
  kind: text().optional().describe("What sort of object this is."),
  // What `get` prints can be applied again, so the fields that the cluster sets are allowed.
  uuid: text().optional().describe("Set by the cluster, and never changed."),
  generation: anyValue().optional().describe("Set by the cluster: counts changes of the spec."),
  resourceVersion: text().optional().describe("Set by the cluster at each change."),
  createdAt: text().optional().describe("Set by the cluster."),
  repository: text().optional().describe("Set by the cluster: the Repository that holds it."),
  commit: text().optional().describe("Set by the cluster: the commit that last changed it."),
});
