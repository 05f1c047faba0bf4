import { digestOf } from "../../apis/digest.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { isMap } from "../../apis/values/value.ts";
import type { Job, Read } from "../job.ts";
import type { Revision } from "./model.ts";

/** It changes with the TaskBook, its files, and the variables and secrets that it read. */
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
  const versions = (inputs.secrets ?? []).flatMap(({ name, values: own }) =>
    own.filter(({ key }) => all.includes(`secret:${name}/${key}`)).map(({ version }) => version),
  );
  const digest = digestOf(
    encodeValue([spec.value, contents, inputs.overrides, values, ...versions]),
  );
  return { digest, reads: all };
}
