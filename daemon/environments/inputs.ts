// Whether what a Resource was provisioned from is still the same.
import { digestOf } from "../../apis/digest.ts";
import type { Reference } from "../../apis/object.ts";
import type { Read } from "../../engine/job.ts";
import { targetsOf, type PinReader } from "../runs/jobs.ts";
import { NamespaceInputs } from "../runs/pins.ts";
import { jobId } from "../runs/run-records.ts";
import type { Body, ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { World } from "../state/world.ts";
import type { ProvisionRecord } from "./records.ts";

/** Past this they are not listed, and any change in the namespace counts. */
const MOST_READS_CHARACTERS = 16 * 1024;

type Inputs = ProvisionRecord["inputs"];

/** Of what the Run pinned, which an edit may have overtaken while it ran. */
export async function inputsOfRun(
  { cache }: State,
  pins: PinReader,
  run: Pick<Reference, "namespace" | "name">,
): Promise<Inputs> {
  const job = cache.jobs.get(jobId(run));
  if (!job) return undefined;
  const ofNodes = cache.results.inGroup(jobId(run)).map(({ value }) => value.reads ?? "everything");
  const listed = [...new Set(ofNodes.flat())].sort();
  const isListed = !listed.includes("everything") && listed.join().length <= MOST_READS_CHARACTERS;
  const reads = isListed ? (listed as Read[]) : "everything";
  const [book, inputs] = await Promise.all([pins.book(job), pins.inputs(job)]);
  return { reads, digest: digestOn(job.nodes, book, inputs, reads) };
}

export function areCurrent(
  world: World,
  taskBook: ObjectRecord | undefined,
  inputs: Inputs,
): boolean {
  if (!taskBook || !inputs) return false;
  const present = NamespaceInputs.of(world, taskBook.metadata.namespace ?? "");
  return (
    digestOn(targetsOf(world, taskBook), taskBook.body, present, inputs.reads) === inputs.digest
  );
}

function digestOn(
  nodes: string[],
  book: Body,
  inputs: NamespaceInputs,
  reads: Read[] | "everything",
): string {
  return digestOf(
    nodes
      .toSorted()
      .map((node) => `${node} ${inputs.fingerprint(book, node, reads)}`)
      .join(),
  );
}
