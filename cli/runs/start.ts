import { generatedName, referenceTo, type Reference } from "../../apis/object.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { textOf } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { RunPrinter, type RunOutputOptions } from "../output/run-printer.ts";
import { followRuns, justStarted } from "./follow.ts";

export interface StartOptions extends RunOutputOptions {
  namespace?: string;
  wait: boolean;
}

type RunSpec = { taskBook: string } & Record<string, unknown>;

/** Its name is `stem` and a random ending. */
export async function createRun(
  client: Client,
  namespace: string | undefined,
  spec: RunSpec,
  stem = spec.taskBook,
): Promise<Reference> {
  const metadata = { name: generatedName(stem), namespace, labels: {}, annotations: {} };
  return referenceTo(await client.create({ kind: "Run", metadata, spec: mapFromPlain(spec) }));
}

/** Creates a Run, and follows it unless `--no-wait` was given. */
export async function startRun(
  client: Client,
  options: StartOptions,
  spec: RunSpec,
  stem?: string,
): Promise<void> {
  const run = await createRun(client, options.namespace, spec, stem);
  await showRun(client, options, run, spec.taskBook);
}

export async function showRun(
  client: Client,
  options: StartOptions,
  run: Reference,
  taskBook: string,
): Promise<void> {
  const printer = await RunPrinter.open(options);
  if (options.wait) await followRuns(client, [run], printer);
  else await printer.finish([justStarted(run, taskBook)]);
}

export async function taskBookOfRun(
  client: Client,
  namespace: string | undefined,
  name: string,
): Promise<string> {
  const { spec } = await client.get({ kind: "Run", namespace, name });
  return textOf(spec.get("taskBook")) ?? "";
}
