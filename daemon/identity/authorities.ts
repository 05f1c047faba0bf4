// Replacing the two CAs. From the first moment the new ones sign, and what they sign is bridged to
// the old ones, so nobody has to trust them first. The old ones go once all have renewed.
import { Node } from "../../apis/kinds/node.ts";
import { Problem } from "../../apis/problem.ts";
import { someOf } from "../coordination/petition.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { State } from "../state/state.ts";
import { groupOf } from "../state/table.ts";
import type { Proposal } from "../state/writer.ts";
import { createAuthority } from "./certificates.ts";
import { holderOf } from "./holder.ts";
import type { Keyring } from "./keyring.ts";

export interface Standing {
  isRotating: boolean;
  expiresAt: string;
  nodesBehind: string[];
  usersBehind: string[];
}

export function standingOf({ cache, world }: State, keyring: Keyring): Standing {
  const isRotating = keyring.retiring !== undefined;
  const isBehind = (trustNumber = 0): boolean => isRotating && trustNumber < keyring.trustNumber;
  const now = new Date().toISOString();
  const nodes = world.list(Node).map(({ metadata }) => metadata.name);
  const certificates = cache.credentials
    .rows()
    .filter(({ value }) => value.kind === "certificate" && value.expiresAt > now)
    .filter(({ value }) => isBehind(value.trustNumber));
  return {
    isRotating,
    expiresAt: new Date(holderOf(keyring.authority.cert).expiresAt).toISOString(),
    nodesBehind: nodes.filter((name) => isBehind(cache.nodes.get(name)?.trustNumber)).sort(),
    usersBehind: [...new Set(certificates.map(({ id }) => groupOf(id)))].sort(),
  };
}

export async function proposeNewAuthorities({ keys, home }: PeerParts): Promise<Proposal<object>> {
  const keyring = await keys.read();
  const { authority, storeAuthority } = keyring;
  if (keyring.retiring) {
    throw refusal("the CA is being rotated already", 'Finish that with "tend ca retire".');
  }
  const trustNumber = keyring.trustNumber + 1;
  const name = `tend ${home.settings.cluster} ${trustNumber}`;
  const next = {
    ...keyring,
    trustNumber,
    authority: await createAuthority(name, authority),
    storeAuthority: await createAuthority(`${name} store`, storeAuthority),
    retiring: { authority: authority.cert, storeAuthority: storeAuthority.cert },
  };
  return { ...keys.proposeChange(next), answer: {} };
}

export async function proposeRetirement(
  state: State,
  { keys }: PeerParts,
  force: boolean,
): Promise<Proposal<object>> {
  const keyring = await keys.read();
  const { isRotating, nodesBehind, usersBehind } = standingOf(state, keyring);
  if (!isRotating) throw refusal("no CA is being rotated", 'Begin with "tend ca rotate".');
  const peers = state.world.controlPeers
    .map(({ name }) => name)
    .filter((it) => nodesBehind.includes(it));
  if (peers.length > 0) {
    const message = `the control peer ${someOf(peers)} has no certificate from the new CA yet`;
    throw refusal(message, 'Bring it back, or take its vote with "tend node demote".');
  }
  const behind = [...nodesBehind, ...usersBehind.map((user) => `the user ${user}`)];
  if (behind.length > 0 && !force) {
    throw refusal(
      `${someOf(behind, 10)} would be shut out, having no certificate from the new CA yet`,
      "A node renews when it runs, and a user with any command. Wait for that, or add --force.",
    );
  }
  const next = { ...keyring, trustNumber: keyring.trustNumber + 1, retiring: undefined };
  return { ...keys.proposeChange(next), answer: {} };
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}
