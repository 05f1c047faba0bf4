// Turns objects into what the engine takes, the same in a cluster and with --local.
import { dirname } from "node:path";
import type { Fleet } from "../apis/fleet.ts";
import { Variable } from "../apis/kinds/variable.ts";
import { specOf } from "../apis/manifests/spec.ts";
import { sourcedSpec, type TendObject } from "../apis/object.ts";
import { Problem } from "../apis/problem.ts";
import type { ValueMap } from "../apis/values/value.ts";
import { rankOn } from "../apis/variables/ranking.ts";
import type { Inputs, TaskBook, VariableLayer } from "./job.ts";

type Contents = ReadonlyMap<string, Uint8Array>;

const submitted = new WeakMap<TendObject, { contents: Contents; taskBook: TaskBook }>();

/** The same TaskBook each time, so that what was compiled to check it also serves to run it. */
export function submittedTaskBook(object: TendObject, contents: Contents): TaskBook {
  const known = submitted.get(object);
  if (known?.contents === contents) return known.taskBook;
  const taskBook = taskBookOf(object, (digest) => contents.get(digest));
  submitted.set(object, { contents, taskBook });
  return taskBook;
}

/** `contentOf` gives a file's content by its digest. */
export function taskBookOf(
  object: TendObject,
  contentOf: (digest: string) => Uint8Array | undefined,
): TaskBook {
  const digests = new Map(Object.entries(object.files ?? {}));
  return {
    namespace: object.metadata.namespace ?? "",
    name: object.metadata.name,
    spec: sourcedSpec(object),
    files: {
      folder: dirname(object.source?.file ?? "."),
      has: (path) => digests.has(path),
      list: () => [...digests.keys()].sort(),
      read: (path) => {
        const content = contentOf(digests.get(path) ?? "");
        if (content) return Buffer.from(content.buffer, content.byteOffset, content.byteLength);
        throw new Problem({
          code: "MissingFile",
          message: `the content of ${path} is not here`,
          remedy: 'Remove "files" from the manifest, and put the files beside it.',
        });
      },
    },
  };
}

/** `variables` are the Variables and ClusterVariables that the TaskBook's namespace sees. */
export function inputsOf(
  fleet: Fleet,
  nodeName: string,
  variables: readonly TendObject[],
  overrides: ValueMap,
): Inputs {
  const node = fleet.nodes.find(({ name }) => name === nodeName);
  const layers = variables.flatMap((variable): VariableLayer[] => {
    const { name, namespace = "" } = variable.metadata;
    const rank = node && rankOn(node, fleet, variable.kind, specOf(Variable, variable));
    return rank ? [{ ...rank, namespace, name, spec: sourcedSpec(variable) }] : [];
  });
  return {
    node: nodeName,
    nodes: [...fleet.nodes],
    groups: Object.fromEntries([...fleet.groups].map(([name, members]) => [name, [...members]])),
    variables: layers,
    overrides,
  };
}
