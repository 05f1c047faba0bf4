import { readYaml } from "../../../apis/manifests/yaml.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import type { Rank } from "../../../apis/variables/ranking.ts";
import type { Inputs, Job, TaskBook, VariableLayer } from "../../../engine/job.ts";

export type Files = Record<string, string | Buffer>;

export function yamlMap(text: string, file = "site.yaml") {
  return readYaml(text, file)[0] as Sourced<ValueMap>;
}

/** A Variable for all nodes, unless `rank` says otherwise. */
export function layerOf(name: string, spec: string, rank: Partial<Rank> = {}): VariableLayer {
  const identity = { kind: "Variable", namespace: "default", name, specificity: 0, priority: 0 };
  return { ...identity, ...rank, spec: yamlMap(spec, `${name}.yaml`) };
}

export function taskBookOf(spec: string, files: Files = {}): TaskBook {
  const read = (path: string) => Buffer.from(files[path] ?? "");
  return {
    namespace: "default",
    name: "site",
    spec: yamlMap(spec),
    files: {
      folder: "book",
      has: (path) => path in files,
      list: () => Object.keys(files).sort(),
      read,
    },
  };
}

/** A job for the node n1, in which the variable `root` is a folder to work in. */
export function jobOf(taskBook: TaskBook, root: string, inputs: Partial<Inputs> = {}): Job {
  return {
    run: "site-1",
    isPlan: false,
    taskBook,
    stepTimeoutMs: 60_000,
    inputs: {
      node: "n1",
      nodes: [
        { name: "n1", address: "192.0.2.1", labels: { role: "web" } },
        { name: "n2", address: "192.0.2.2", labels: {} },
      ],
      groups: { web: ["n1"], db: ["n2"] },
      variables: [],
      ...inputs,
      overrides: new Map([["root", root], ...(inputs.overrides ?? [])]),
    },
  };
}
