// `tend render`: one template, with this host's facts and the variables of some files.
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { RESERVED_NAMES, variableName } from "../../apis/kinds/step.ts";
import { filesUnder, statIfAny } from "../../apis/manifests/files.ts";
import { readText, STANDARD_INPUT } from "../../apis/manifests/load.ts";
import { readObject } from "../../apis/manifests/document.ts";
import { checkSpecs } from "../../apis/manifests/spec.ts";
import { COMPANION_FOLDERS, manifestFolderOf } from "../../apis/manifests/places.ts";
import { readYaml } from "../../apis/manifests/yaml.ts";
import { DEFAULT_NAMESPACE, sourcedSpec } from "../../apis/object.ts";
import { throwIfAny } from "../../apis/problem.ts";
import { anyValue, mapOf } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { isVariableKind } from "../../apis/variables/ranking.ts";
import { regrouped } from "../../engine/compile/compilation.ts";
import type { TaskBookFiles, VariableLayer } from "../../engine/job.ts";
import { showLinesFrom } from "../output/problems.ts";
import { inquireHere } from "./inquiry.ts";
import { StandIn } from "./stand-in.ts";

const VARIABLES = mapOf(anyValue(), variableName());

export async function renderHere(
  template: string,
  variableFiles: string[],
  overrides: ValueMap,
): Promise<string> {
  const texts = new Map<string, string>();
  const read = async (path: string): Promise<[text: string, file: string]> => {
    const file = path === "-" ? STANDARD_INPUT : path;
    const text = await readText(file);
    texts.set(file, text);
    return [text, file];
  };
  showLinesFrom(
    (file) =>
      texts.get(file) ?? (statIfAny(file)?.isFile() ? readFileSync(file, "utf8") : undefined),
  );

  const documents: Sourced[] = [];
  for (const path of variableFiles) documents.push(...readYaml(...(await read(path))));
  const specs = documents.flatMap(specsIn);
  const pretence = new Map(
    documents
      .flatMap((it) => (isManifest(it) ? [] : it.entries()))
      .filter(([name]) => RESERVED_NAMES.includes(name))
      .map(([name, { value }]) => [name, value]),
  );
  const variables = specs.map((spec, priority): VariableLayer => {
    const rank = { kind: "Variable", specificity: 0, priority };
    return { ...rank, namespace: "", name: spec.at?.file ?? "", spec: spec as Sourced<ValueMap> };
  });

  const [text, file] = await read(template);
  const root = manifestFolderOf(file) ?? dirname(file);
  const path = relative(root, file);
  const files = filesAround(root, path, text);
  const taskBook = { namespace: DEFAULT_NAMESPACE, name: "", spec: new Sourced(new Map()), files };
  const inputs = { ...new StandIn([], DEFAULT_NAMESPACE).inputs(overrides), variables };
  return inquireHere("render", taskBook, inputs, { pretence }).render(path);
}

function isManifest(document: Sourced): boolean {
  return Boolean(document.get("apiVersion") ?? document.get("metadata")?.get("apiVersion"));
}

/** A plain map gives its entries, a Variable its values, and a TaskBook its `vars`. */
function specsIn(document: Sourced): Sourced[] {
  if (!isManifest(document)) {
    parseWith(VARIABLES, document, "a file of variables");
    const own = document.entries().filter(([name]) => !RESERVED_NAMES.includes(name));
    return [regrouped([["values", regrouped(own, document)]], document)];
  }
  const object = readObject(document);
  throwIfAny(checkSpecs([object]));
  const spec = sourcedSpec(object);
  const vars = object.kind === "TaskBook" ? spec.get("vars") : undefined;
  if (vars) return [regrouped([["values", vars]], vars)];
  return isVariableKind(object.kind) ? [spec] : [];
}

function filesAround(root: string, template: string, text: string): TaskBookFiles {
  return {
    folder: root,
    has: (path) => path === template || statIfAny(join(root, path))?.isFile() === true,
    list: () => COMPANION_FOLDERS.flatMap((folder) => filesUnder(root, folder)).sort(),
    read: (path) => (path === template ? Buffer.from(text) : readFileSync(join(root, path))),
  };
}
