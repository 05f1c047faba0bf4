import { randomUUID } from "node:crypto";
import { joinHostPort } from "../../apis/address.ts";
import { digestOf } from "../../apis/digest.ts";
import { Node } from "../../apis/kinds/node.ts";
import type { Place } from "../../apis/kinds/node.ts";
import { User } from "../../apis/kinds/user.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import { Problem } from "../../apis/problem.ts";
import type { Labels } from "../../apis/selector.ts";
import { isAdministrator } from "../access/administrator.ts";
import { networkCovering } from "../network/admission.ts";
import type { Call } from "../api/route.ts";
import { DEFAULT_PORT, type Enrolment } from "../home/settings.ts";
import { requireNode } from "../objects/admission.ts";
import { putObject } from "../objects/edits.ts";
import type { PeerParts } from "../peer-parts.ts";
import { INVITES, parseRecord, serializeRecord } from "../state/records.ts";
import type { InviteRecord, ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import type { Proposal } from "../state/writer.ts";
import type { Operation, Store } from "../store/store.ts";
import { issueCredentials, refuseOddKey } from "./certificates.ts";
import type { NodeKeys } from "./enrolment.ts";
import { trustedBy } from "./keyring.ts";
import { nodeRecordOf } from "./node-record.ts";
import { peersOf, type Registrar } from "./registrar.ts";
import { encodeToken } from "./token.ts";

const DAY_MS = 86_400_000;
const DEFAULT_LIFE_MS = 3_600_000;
const LONGEST_LIFE_MS = 30 * DAY_MS;
const ASK_FOR_ANOTHER = 'Get a new one with "tend invite".';

export interface Application extends Place {
  name: string;
  publicKeys: NodeKeys;
  attempt: string;
}

export interface Terms {
  roles: string[];
  labels: Labels;
  lifeMs?: number;
  /** The name of a node that is to be let back in, with the roles and labels that it has. */
  node?: string;
}

/** Lets nodes in: an operator invites, and the invitation is spent by one node. */
export class Invites {
  private readonly state: State;
  private readonly peer: PeerParts;
  private readonly registrar: Registrar;

  constructor(state: State, peer: PeerParts, registrar: Registrar) {
    this.state = state;
    this.peer = peer;
    this.registrar = registrar;
  }

  async create(
    terms: Terms,
    { caller, confirm }: Call,
  ): Promise<{ token: string; expiresAt: string }> {
    const { roles, labels, lifeMs = DEFAULT_LIFE_MS, node } = terms;
    const { state, peer } = this;
    // Finds bad roles and labels now, rather than when the token is used.
    nodeRecordOf({ name: "invited", address: "localhost", port: DEFAULT_PORT, roles, labels });
    if (roles.includes("control") && peer.home.settings.store?.backend === "embedded") {
      throw refusal(
        "the embedded store has one control peer",
        'Invite it with --roles work, or move to etcd with "tend store migrate".',
      );
    }
    if (lifeMs > LONGEST_LIFE_MS) throw refusal("a token lasts 30d at most", "Shorten --ttl.");

    await state.sync();
    const returning = node === undefined ? undefined : requireNode(state.world, node).metadata.uuid;
    return peer.writer.write("", async (world) => {
      confirm();
      const { uuid = "" } = world.find(User, "", caller.name)?.metadata ?? {};
      const sponsor = { user: caller.name, uuid, credential: caller.id };
      const given = { ...terms, lifeMs, returning };
      const { operation, ...answer } = await issueInvite(state, peer, given, sponsor);
      return { operations: [operation], answer };
    });
  }

  async spend(id: string, application: Application): Promise<Enrolment> {
    Object.values(application.publicKeys).forEach(refuseOddKey);
    const node = await this.peer.writer.write("", (world) => this.admit(world, id, application));
    return this.registrar.enrol(node, application.publicKeys);
  }

  /** The Node is made in the same transaction that spends the invitation. */
  private async admit(
    world: World,
    id: string,
    application: Application,
  ): Promise<Proposal<ObjectRecord>> {
    const entry = await this.state.store.get(INVITES + id);
    const invite = entry && parseRecord<InviteRecord>(entry.value);
    if (!invite || invite.expiresAt < new Date().toISOString()) {
      throw denial("this join token has expired, or has been revoked");
    }
    refuseIfUnsponsored(world, invite.sponsor);
    const request = digestOf(JSON.stringify(application));
    if (invite.spentBy) {
      // Only the node that used it knows the attempt, and it asks again only if the answer was lost.
      const made = world.find(Node, "", application.name);
      const isRepeat = invite.spentBy.request === request && application.attempt !== "";
      if (isRepeat && made?.metadata.uuid === invite.spentBy.node)
        return { operations: [], answer: made };
      throw denial("this join token has been used already");
    }

    const node = nodeOf(world, invite, application);
    const spentBy = { request, node: node.metadata.uuid };
    return {
      guards: [{ key: entry.key, modRevision: entry.modRevision }],
      operations: [await putObject(this.state, node)],
      beside: [{ kind: "put", key: entry.key, value: serializeRecord({ ...invite, spentBy }) }],
      answer: node,
    };
  }
}

/** The token is good once the operation has been written. */
export async function issueInvite(
  { world }: State,
  { keys }: PeerParts,
  { roles, labels, lifeMs, node, returning }: Terms & { lifeMs: number; returning?: string },
  sponsor: InviteRecord["sponsor"],
): Promise<{ token: string; expiresAt: string; operation: Operation }> {
  const id = randomUUID();
  const expiresAt = new Date(Date.now() + lifeMs).toISOString();
  // The certificate outlasts the invitation, so that a late node is told why it is refused.
  const subject = { name: id, kind: "invite", lifeMs: lifeMs + DAY_MS } as const;
  const keyring = await keys.current();
  const issued = await issueCredentials(keyring.authority, subject);
  const credentials = { ...issued, ca: trustedBy(keyring, "authority") };
  const invite: InviteRecord = { roles, labels, expiresAt, returning, sponsor };
  const endpoints = peersOf(world).map(({ address }) => address);
  return {
    token: encodeToken({ endpoints, credentials, expiresAt, node }),
    expiresAt,
    operation: { kind: "put", key: INVITES + id, value: serializeRecord(invite) },
  };
}

/** Deletes those that a user has made with one of these credentials, or with any. */
export async function withdrawInvites(
  store: Store,
  user: string,
  credentials?: string[],
): Promise<Operation[]> {
  const { entries } = await store.list(INVITES);
  return entries.flatMap(({ key, value }) => {
    const { sponsor } = parseRecord<InviteRecord>(value);
    const isWithOne = credentials?.includes(sponsor.credential ?? "") ?? true;
    const isTheirs = !sponsor.isZone && sponsor.user === user && isWithOne;
    return isTheirs ? [{ kind: "delete", key }] : [];
  });
}

function refuseIfUnsponsored(world: World, { user, uuid, isZone }: InviteRecord["sponsor"]): void {
  const record = world.find(isZone ? Zone : User, "", user);
  if (record?.metadata.uuid === uuid && (isZone || isAdministrator(world, record))) return;
  throw denial(
    isZone
      ? `the Zone ${user} made this join token, and has been deleted`
      : `${user} made this join token, and is no longer an administrator`,
  );
}

function nodeOf(world: World, invite: InviteRecord, application: Application): ObjectRecord {
  if (invite.returning === undefined) {
    const node = nodeRecordOf({ ...application, roles: invite.roles, labels: invite.labels });
    refuseClash(world, application);
    return node;
  }
  const known = world.find(Node, "", application.name);
  if (known?.metadata.uuid === invite.returning) return known;
  throw denial(`this join token is not for the node ${application.name}`);
}

function refuseClash(world: World, { name, address, port }: Application): void {
  for (const other of world.list(Node)) {
    const spec = specIn(Node, other);
    const taken = other.metadata.name;
    const remedy = `If that node is gone, run "tend delete node ${taken}". The token is still good.`;
    if (taken === name) {
      throw refusal(
        `a node named "${name}" has joined already`,
        `Choose another --name. ${remedy}`,
      );
    }
    if (spec.address === address && spec.port === port) {
      const message = `${taken} is at ${joinHostPort(address, port)} already`;
      throw refusal(message, `Choose another --address or --port. ${remedy}`);
    }
  }
  const network = networkCovering(world, address);
  if (network === undefined) return;
  const message = `${address} is in a range of the Network "${network}"`;
  throw refusal(message, "Choose another --address. The token is still good.");
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}

function denial(message: string): Problem {
  return new Problem({ code: "Denied", message, remedy: ASK_FOR_ANOTHER });
}
