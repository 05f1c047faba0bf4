import { digestOf } from "../../apis/digest.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { isMap } from "../../apis/values/value.ts";
import type { Job, Read } from "../job.ts";
import type { Revision } from "./model.ts";

/** It changes with the TaskBook, its files, and whatever gives a value to the variables it read. */
export function revisionOf({ taskBook, inputs }: Job, reads: Iterable<Read>): Revision {
  const { spec, files } = taskBook;
  const all = [...reads].sort();
  const names = all.filter((read) => read.startsWith("var:")).map((it) => it.slice("var:".length));
  const maps = inputs.variables
    .flatMap((layer) => ["values", "computed"].map((key) => layer.spec.value.get(key)))
    .filter(isMap);
  const values = names.map((name) =>
    maps.filter((map) => map.has(name)).map((map) => map.get(name) ?? null),
  );
  const contents = files.list().map((path) => [path, digestOf(files.read(path))]);
  const digest = digestOf(encodeValue([spec.value, contents, inputs.overrides, values]));
  return { digest, reads: all };
}
