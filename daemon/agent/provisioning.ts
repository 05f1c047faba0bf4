// The engine thread's side of what `Provisioner` asks for.
import { randomUUID } from "node:crypto";
import { generatedName, SYSTEM_NAMESPACE } from "../../apis/object.ts";
import type { NodeReport } from "../../apis/report.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { Engine } from "../../engine/engine.ts";
import { NO_FILES, type Inputs } from "../../engine/job.ts";
import { bookIdOf } from "../../engine/ownership/model.ts";
import type { ReadOptions } from "../../engine/run/options.ts";
import type { ProvisionRequest } from "./engine-messages.ts";

export async function provision(
  engine: Engine,
  node: string,
  { name, spec, stepTimeoutMs }: ProvisionRequest,
  given: ReadOptions,
): Promise<NodeReport> {
  const book = { namespace: SYSTEM_NAMESPACE, name };
  const job = { run: generatedName(name), journalKey: randomUUID(), stepTimeoutMs };
  const options = { ...given, onProgress: () => undefined };
  if (spec === undefined) {
    return engine.depart({ ...job, taskBook: bookIdOf(book), prune: "all" }, options);
  }
  const taskBook = { ...book, spec: new Sourced(decodeMap(spec)), files: NO_FILES };
  const inputs: Inputs = {
    node,
    nodes: [{ name: node, address: "", labels: {} }],
    groups: {},
    variables: [],
    overrides: new Map(),
  };
  return (await engine.run({ ...job, taskBook, inputs, isPlan: false }, options)).report;
}
