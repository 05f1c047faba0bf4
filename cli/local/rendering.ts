// `tend render`: one template, with this host's facts and the variables of some files.
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { filesUnder, statIfAny } from "../../apis/manifests/files.ts";
import { readText, STANDARD_INPUT } from "../../apis/manifests/load.ts";
import { COMPANION_FOLDERS, manifestFolderOf } from "../../apis/manifests/places.ts";
import { readYaml } from "../../apis/manifests/yaml.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { TaskBookFiles } from "../../engine/job.ts";
import { showLinesFrom } from "../output/problems.ts";
import { inquireHere } from "./inquiry.ts";
import { inputsFrom } from "./variable-files.ts";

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

  const given: Sourced[][] = [];
  for (const path of variableFiles) given.push(readYaml(...(await read(path))));
  const { inputs, pretence } = inputsFrom(given, overrides);

  const [text, file] = await read(template);
  const root = manifestFolderOf(file, ["templates"]) ?? dirname(file);
  const path = relative(root, file);
  const files = filesAround(root, path, text);
  const taskBook = { namespace: DEFAULT_NAMESPACE, name: "", spec: new Sourced(new Map()), files };
  return inquireHere("render", taskBook, inputs, { pretence }).render(path);
}

function filesAround(root: string, template: string, text: string): TaskBookFiles {
  return {
    folder: root,
    has: (path) => path === template || statIfAny(join(root, path))?.isFile() === true,
    list: () => COMPANION_FOLDERS.flatMap((folder) => filesUnder(root, folder)).sort(),
    read: (path) => (path === template ? Buffer.from(text) : readFileSync(join(root, path))),
  };
}
