import { join } from "node:path";
import { Ajv } from "ajv";
import { parse, parseAllDocuments, stringify } from "yaml";
import { Problem } from "../../../apis/problem.ts";
import { flag, oneOf, oneOrMany, text, wholeNumber } from "../../../apis/schema/fields.ts";
import { checkManifests, readManifests } from "../../../cli/manifests.ts";
import { defineAction } from "../../../engine/module/index.ts";
import { temporaryFolder } from "../../support/temporary.ts";

/** The files that the examples name. */
export const COMPANIONS = {
  "network/main.tf": "",
  "greet.mjs": "",
  "user/main.py": "",
  "build.pl": "",
  "run.pl": "",
  "templates/web.conf.j2": "port = {{ port }}",
  "steps/site.yaml": "{params: {port: null}, steps: [command: uptime]}",
  "files/site/index.html": "",
  "files/site.zip": "",
  "vars/Debian.yaml": "package: web",
  "vars/sites/shop.yaml": "shop: 80",
  "roles/nginx/steps/main.yml": "[]",
  "roles/certificates/steps/renew.yml": "[]",
};

/** Checks the documents of a YAML text against a JSON Schema, and returns what is wrong. */
export function validatorOf(schema: object) {
  const ajv = new Ajv({ strictTypes: false, keywords: ["errorMessage", "patternErrorMessage"] });
  const validate = ajv.compile(JSON.parse(JSON.stringify(schema)));
  return (yaml: string) =>
    parseAllDocuments(yaml, { merge: true }).flatMap((document) =>
      validate(document.toJS()) ? [] : [ajv.errorsText(validate.errors)],
    );
}

/** What tend finds wrong with a manifest that has these files beside it. */
export async function problemsOf(yaml: string, files: Record<string, string> = {}) {
  const file = join(temporaryFolder({ ...files, "manifest.yaml": yaml }), "manifest.yaml");
  try {
    await checkManifests(await readManifests([file]), { hasCluster: true });
    return [];
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return error.all.map(({ message }) => message);
  }
}

/** A whole manifest, from an example that may be only a spec or a list of steps. */
export function asManifest(example: string) {
  if (/^ *kind: /m.test(example)) return example;
  const data = parse(example, { logLevel: "error" });
  const spec = Array.isArray(data) ? { steps: data } : data;
  return stringify({ apiVersion: "v1alpha", kind: "TaskBook", metadata: { name: "a" }, spec });
}

export function yamlBlocks(markdown: string) {
  return [...markdown.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, block]) => block);
}

/** A module that tend does not have, and that shares its name with a kind. */
export const eventModule = defineAction({
  name: "event",
  summary: "Raises an event.",
  example: "- event: deployed",
  result: { id: "The event's number." },
  subject: ["type"],
  shorthand: "type",
  parameters: {
    type: oneOrMany(text()).describe("What happened, as `a|b`."),
    level: oneOf("1", "2").default("1").describe("How much it matters."),
    copies: wholeNumber(1).optional().describe("How many."),
    loud: flag().default(true).describe("Whether all hear it."),
  },
  isQuery: () => false,
  describe: () => "raise it",
  perform: async () => ({ values: new Map() }),
});
