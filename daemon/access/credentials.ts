import { User } from "../../apis/kinds/user.ts";
import { Problem } from "../../apis/problem.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { renewalTimeOf } from "../identity/holder.ts";
import { withdrawInvites } from "../identity/invites.ts";
import { notFound } from "../objects/admission.ts";
import { putObject } from "../objects/edits.ts";
import type { PeerParts } from "../peer-parts.ts";
import { ONLY, type Cache } from "../state/cache.ts";
import { objectId, type CredentialRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { nameOf } from "../state/table.ts";
import { ADMIN, administratorRecords } from "./administrator.ts";
import { makeToken } from "./bearer-tokens.ts";
import type { Caller } from "./caller.ts";
import { certifyUser, newCredentialId, USER_CERTIFICATE_LIFE_MS } from "./user-certificates.ts";
import type { Order, UserCertificate } from "./user-certificates.ts";

const DAY_MS = 86_400_000;
const LONGEST_LIFE_MS = 365 * DAY_MS;
const MOST_OF_ONE_USER = 200;
const LONGEST_NOTE = 200;
export const CUT_OFF = "cut-off";

export interface TokenOrder extends Omit<Order, "publicKey"> {
  /** A user's own token does not outlast what it was asked for with. */
  notAfter: number;
  /** The credential that it was asked for with, if that is of the same user. */
  parent?: string;
}

/** Issues and revokes the certificates and tokens of Users. */
export class UserCredentials {
  private readonly state: State;
  private readonly peer: PeerParts;

  constructor(state: State, peer: PeerParts) {
    this.state = state;
    this.peer = peer;
  }

  async certify(order: Order, confirm?: () => void): Promise<UserCertificate> {
    refuseOddTerms(order);
    const certificate = await certifyUser(await this.peer.keys.current(), order);
    await this.add(order.user, certificate.id, certificate.record, confirm);
    return certificate;
  }

  /** Under the same id, so that one revocation ends every copy of it. */
  async renew({ name: user, id, holder }: Caller): Promise<UserCertificate> {
    const { credentials } = this.state.cache;
    const row = `${user}/${id}`;
    await this.state.sync();
    return this.state.amend(`credentials/${user}`, async () => {
      const guards = [credentials.unchanged(row)];
      const before = credentials.get(row);
      if (!before || !holder) throw refusal("only a certificate can be renewed", "Ask for one.");
      const lifeMs = before.renews ? undefined : Date.parse(before.expiresAt) - Date.now();
      const order = { ...before, user, publicKey: holder.publicKey(), lifeMs };
      const result = await certifyUser(await this.peer.keys.current(), order, id);
      const record = { ...result.record, createdAt: before.createdAt };
      return { guards, operations: [credentials.put(row, record)], result };
    });
  }

  /** For root on a control peer, who has the cluster's keys anyway. */
  async rescue(publicKey: string, node: string): Promise<UserCertificate> {
    await this.peer.writer.write("", async (world) => {
      const writes = administratorRecords(world).map((record) => putObject(this.state, record));
      return { operations: await Promise.all(writes), answer: {} };
    });
    return this.certify({ user: ADMIN, publicKey, issuedBy: `root on ${node}` });
  }

  async createToken(
    order: TokenOrder,
    confirm: () => void,
  ): Promise<{ token: string; id: string; expiresAt: string }> {
    refuseOddTerms(order);
    const { user, issuedBy, note, lifeMs = DAY_MS, notAfter, parent } = order;
    const id = newCredentialId();
    const { token, digest } = makeToken(user, id);
    const createdAt = new Date().toISOString();
    const expiresAt = new Date(Math.min(Date.now() + lifeMs, notAfter)).toISOString();
    const record = { kind: "token", createdAt, expiresAt, issuedBy, note, digest, parent } as const;
    await this.add(user, id, record, confirm);
    return { token, id, expiresAt };
  }

  /**
   * With it go the user's own tokens and the join tokens that it was used to make. Without an id,
   * all that the user has, and their logins so far. Returns the ids.
   */
  async revoke(user: string, id: string | undefined, by: string): Promise<string[]> {
    const { state } = this;
    const { credentials } = state.cache;
    return this.peer.writer
      .write("", async () => {
        this.requireUser(user);
        const rows = credentials.inGroup(user).filter(({ value }) => value.kind !== "cutOff");
        const ids = rows.map((row) => nameOf(row.id)).filter((it) => it === (id ?? it));
        if (id !== undefined) {
          if (ids.length === 0) throw noSuchCredential(user, id);
          for (const parent of ids) {
            const children = rows.filter(({ value }) => value.parent === parent);
            ids.push(...children.map((row) => nameOf(row.id)));
          }
        }
        const operations = [
          ...ids.map((it) => credentials.remove(`${user}/${it}`)),
          ...(await withdrawInvites(state.store, user, id === undefined ? undefined : ids)),
        ];
        if (id === undefined) operations.push(credentials.put(`${user}/${CUT_OFF}`, cutOffBy(by)));
        return { operations, answer: { ids } };
      })
      .then(({ ids }) => ids);
  }

  /** By a change set, so that nothing issued at the same moment slips past a revocation. */
  async add(
    user: string,
    id: string,
    record: CredentialRecord,
    confirm?: () => void,
  ): Promise<void> {
    const { credentials } = this.state.cache;
    await this.peer.writer.write("", () => {
      confirm?.();
      this.requireUser(user);
      const now = new Date().toISOString();
      const held = credentials.inGroup(user);
      const expired = held.filter(({ value }) => value.expiresAt < now);
      if (held.length - expired.length >= MOST_OF_ONE_USER) {
        const message = `the User "${user}" has ${MOST_OF_ONE_USER} certificates and tokens already`;
        throw refusal(message, 'Revoke some with "tend user revoke".');
      }
      const removals = expired.map((row) => credentials.remove(row.id));
      const operations = [...removals, credentials.put(`${user}/${id}`, record)];
      return Promise.resolve({ operations, answer: {} });
    });
  }

  private requireUser(name: string): void {
    const reference = { kind: User.name, namespace: "", name };
    if (this.state.cache.objects.row(objectId(reference))) return;
    const { message } = notFound(reference, []);
    const remedy = `Make it with "tend user add ${name}", or apply a User.`;
    throw new Problem({ code: "NotFound", message, remedy });
  }
}

export function isRenewalDue({ cluster, credentials }: Cache, caller: Caller): boolean {
  const record = caller.kind === "user" && credentials.get(`${caller.name}/${caller.id}`);
  if (!record || !caller.holder) return false;
  if (caller.holder.trustNumber !== (cluster.get(ONLY)?.trustNumber ?? 1)) return true;
  return record.renews === true && Date.now() > renewalTimeOf(caller, USER_CERTIFICATE_LIFE_MS);
}

function cutOffBy(issuedBy: string): CredentialRecord {
  const expiresAt = new Date(Date.now() + LONGEST_LIFE_MS).toISOString();
  return { kind: "cutOff", createdAt: new Date().toISOString(), expiresAt, issuedBy };
}

export function refuseOddTerms({ lifeMs, note = "" }: Pick<Order, "lifeMs" | "note">): void {
  if (lifeMs !== undefined && !(lifeMs >= 1000 && lifeMs <= LONGEST_LIFE_MS)) {
    throw refusal(`it may last from 1s to ${formatDuration(LONGEST_LIFE_MS)}`, "Change --ttl.");
  }
  if (note.length > LONGEST_NOTE) {
    throw refusal(`a note may have at most ${LONGEST_NOTE} characters`, "Shorten it.");
  }
}

function noSuchCredential(user: string, id: string): Problem {
  const message = `the User "${user}" has no credential "${id}"`;
  return new Problem({ code: "NotFound", message, remedy: 'See "tend user credentials".' });
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}
