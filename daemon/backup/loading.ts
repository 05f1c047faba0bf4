// Loads a backup into a cluster that runs, and that keeps its own nodes, Users and certificates.
import { Node } from "../../apis/kinds/node.ts";
import { isStandardRuntime } from "../../apis/kinds/runtime.ts";
import {
  DEFAULT_NAMESPACE,
  describeReference,
  referenceTo,
  SYSTEM_NAMESPACE,
} from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { someOf } from "../coordination/petition.ts";
import { editOf, putObject } from "../objects/edits.ts";
import type { PeerParts } from "../peer-parts.ts";
import { SecretKeys } from "../secrets/keys.ts";
import { referenceOf, type ObjectRecord } from "../state/records.ts";
import { newEpoch } from "../state/seed.ts";
import type { State } from "../state/state.ts";
import type { Proposal } from "../state/writer.ts";
import { bringToRest } from "./aftermath.ts";
import { Draft } from "./draft.ts";
import type { Backup } from "./file.ts";

/** A cluster that has only these is empty. Its own stay, whatever the backup has. */
const OF_A_NEW_CLUSTER = ["Node", "User", "RoleBinding", "Config", "Event"];

export interface Restoration {
  objects: number;
  failedRuns: string[];
  warnings: string[];
}

export interface Loading {
  /** Its blobs are in the store already. */
  backup: Backup;
  blobs: string[];
  by: string;
}

export async function proposeLoading(
  state: State,
  { keys }: PeerParts,
  { backup, blobs, by }: Loading,
): Promise<Proposal<Restoration>> {
  requireEmpty(state);
  if ((await state.blobs.retain(blobs)).length > 0) {
    const message = "some of the backup's blobs were collected before it could be loaded";
    throw new Problem({ code: "Conflict", message, remedy: "Nothing was changed. Try again." });
  }
  const draft = await Draft.of(backup, (digest) => state.blobs.get(digest));
  const failedRuns = bringToRest(draft, by);
  const { labelled, warnings } = namesakesOf(state, draft);
  leaveOutTheOldFleet(state, draft);
  for (const content of draft.newBlobs.values()) await state.blobs.put(content);

  const { seed, secretSeeds } = backup.header.keyring;
  const keyring = { ...(await keys.read()), seed, secretSeeds };
  const keyNumber = new SecretKeys(keyring).latest;
  const { operations, beside } = keys.proposeChange(keyring, { keyNumber, epoch: newEpoch() });
  const labelling = await Promise.all(labelled.map((node) => putObject(state, node)));
  return {
    operations: [...operations, ...labelling, ...draft.writes()],
    beside,
    answer: { objects: draft.objects.rows().length, failedRuns, warnings },
  };
}

function requireEmpty({ cache }: State): void {
  const isGiven = ({ kind, metadata }: ObjectRecord): boolean =>
    OF_A_NEW_CLUSTER.includes(kind) ||
    isStandardRuntime({ kind, name: metadata.name }) ||
    (kind === "Namespace" && [DEFAULT_NAMESPACE, SYSTEM_NAMESPACE].includes(metadata.name));
  const resident = cache.objects.rows().find(({ value }) => !isGiven(value))?.value;
  if (!resident) return;
  throw new Problem({
    code: "Refused",
    message: `this cluster is not empty: it has ${describeReference(referenceTo(resident))}`,
    remedy: 'Restore into a new cluster, or rebuild this one on a control peer with "--as NODE".',
  });
}

/** Targets go by labels, so a node takes those of its namesake that it does not set itself. */
function namesakesOf(
  { world }: State,
  draft: Draft,
): { labelled: ObjectRecord[]; warnings: string[] } {
  const labelled: ObjectRecord[] = [];
  const absent: string[] = [];
  for (const { metadata: old } of draft.world.list(Node)) {
    const node = world.find(Node, "", old.name);
    if (!node) {
      absent.push(old.name);
      continue;
    }
    const metadata = { ...node.metadata, labels: { ...old.labels, ...node.metadata.labels } };
    const { action, record } = editOf({ ...node, metadata, spec: decodeMap(node.body.spec) }, node);
    if (action === "configured") labelled.push(record);
  }
  const names = labelled.map(({ metadata }) => metadata.name);
  const warnings = [
    ...(names.length > 0
      ? [`${someOf(names, 10)} took the labels that the backup has for that name`]
      : []),
    ...(absent.length > 0
      ? [`this cluster has no node ${someOf(absent, 10)}, which the backup had`]
      : []),
  ];
  return { labelled, warnings };
}

function leaveOutTheOldFleet({ cache }: State, draft: Draft): void {
  const isOwn = ({ id }: { id: string }): boolean => {
    const { kind } = referenceOf(id);
    return (
      kind === Node.name || (OF_A_NEW_CLUSTER.includes(kind) && cache.objects.row(id) !== undefined)
    );
  };
  for (const table of [draft.objects, draft.statuses, draft.pauses])
    draft.drop<unknown>(table, isOwn);
  const { nodes, heralds, beacons, partings, slots, applied, credentials } = draft;
  for (const table of [nodes, heralds, beacons, partings, slots, applied, credentials])
    draft.drop<unknown>(table);
  for (const table of [draft.networks, draft.members, draft.setUps, draft.services])
    draft.drop<unknown>(table);
  for (const table of [draft.hostings, draft.capacities, draft.drains]) draft.drop<unknown>(table);
}
