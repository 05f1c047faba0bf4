import { anyValue, fields, mapOf, matching, text, type Schema } from "../schema/fields.ts";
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
  const value = matching(
    LABEL_VALUE,
    "a label value",
    "Use letters, digits and . _ - / : @ +. Free text belongs in annotations.",
  );
  // YAML makes a boolean of `spare: true`, where a label's text was meant.
  const label = anyValue().transform((given): unknown =>
    typeof given === "boolean" ? `${given}` : given,
  );
  return mapOf(label.pipe(value), labelKey()).transform(asLabels);
}

const annotations = mapOf(text(), labelKey())
  .refine((map) => [...map].flat().join("").length <= MAX_ANNOTATION_CHARACTERS, {
    error: `they hold more than ${MAX_ANNOTATION_CHARACTERS} characters`,
    params: { remedy: "Keep large values in a Variable." },
  })
  .transform(asLabels);

export const METADATA = fields({
  name: objectName(),
  namespace: objectName().optional(),
  displayName: matching(/^.{0,253}$/, "a display name", "Use one line of up to 253 characters.")
    .optional()
    .describe("Free text, which may change."),
  labels: labels().default({}),
  annotations: annotations.default({}),
  apiVersion: text().optional(),
  kind: text().optional(),
  // What `get` prints can be applied again, so the fields that the cluster sets are allowed.
  uuid: text().optional(),
  generation: anyValue().optional(),
  resourceVersion: text().optional(),
  createdAt: text().optional(),
});
