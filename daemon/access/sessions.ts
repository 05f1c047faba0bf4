// How a browser is signed in. What travels in the URL is a code that is soon worthless, and the
// token that it is traded for only reads. Both are one record, so any peer can do the trade.
import { Problem } from "../../apis/problem.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { CredentialRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { isTokenOf, makeToken, readToken } from "./bearer-tokens.ts";
import type { Caller } from "./caller.ts";
import { refuseOddTerms, UserCredentials } from "./credentials.ts";
import { newCredentialId } from "./user-certificates.ts";

/** Long enough to copy a URL to another machine, and to look at a certificate. */
const CODE_LIFE_MS = 5 * 60_000;
const SESSION_LIFE_MS = 12 * 3_600_000;
/** A code is a token with this in place of `tend`, so that neither is taken for the other. */
const CODE_PREFIX = "once";

export class Sessions {
  private readonly state: State;
  private readonly peer: PeerParts;
  private readonly credentials: UserCredentials;

  constructor(state: State, peer: PeerParts) {
    this.state = state;
    this.peer = peer;
    this.credentials = new UserCredentials(state, peer);
  }

  /** The session does not outlast the caller's credential, and is revoked with it. */
  async offer(
    caller: Caller,
    lifeMs: number | undefined,
    confirm: () => void,
  ): Promise<{ code: string; id: string; expiresAt: string }> {
    refuseOddTerms({ lifeMs });
    const id = newCredentialId();
    const { token, digest } = makeToken(caller.name, id);
    const now = Date.now();
    const endsAt = Math.min(now + (lifeMs ?? SESSION_LIFE_MS), caller.expiresAt);
    const record: CredentialRecord = {
      kind: "code",
      createdAt: new Date(now).toISOString(),
      expiresAt: new Date(Math.min(now + CODE_LIFE_MS, endsAt)).toISOString(),
      sessionEndsAt: new Date(endsAt).toISOString(),
      issuedBy: caller.name,
      note: "dashboard",
      digest,
      parent: caller.id || undefined,
    };
    await this.credentials.add(caller.name, id, record, confirm);
    return { code: token.replace(/^tend/, CODE_PREFIX), id, expiresAt: record.expiresAt };
  }

  async redeem(code: string): Promise<{ token: string; expiresAt: string }> {
    const offered = code.startsWith(CODE_PREFIX) ? code.replace(CODE_PREFIX, "tend") : "";
    const owner = readToken(offered);
    if (!owner) throw spent();
    const { credentials } = this.state.cache;
    const row = `${owner.user}/${owner.id}`;
    const { token, digest } = makeToken(owner.user, owner.id);
    return this.peer.writer.write("", () => {
      const record = credentials.get(row);
      if (record?.kind !== "code" || !isTokenOf(offered, record)) throw spent();
      if (Date.parse(record.expiresAt) <= Date.now()) throw spent();
      const { sessionEndsAt: expiresAt = record.expiresAt, ...rest } = record;
      const session = { ...rest, kind: "token", digest, expiresAt, onlyReads: true } as const;
      const operations = [credentials.put(row, session)];
      return Promise.resolve({ operations, answer: { token, expiresAt } });
    });
  }

  /** Any other token is left alone: whoever pasted it may use it elsewhere. */
  async end(token: string): Promise<void> {
    const owner = readToken(token);
    const record = owner && this.state.cache.credentials.get(`${owner.user}/${owner.id}`);
    if (!record?.onlyReads || !owner || !isTokenOf(token, record)) return;
    await this.credentials.revoke(owner.user, owner.id, owner.user);
  }
}

function spent(): Problem {
  return new Problem({
    code: "Unauthenticated",
    message: "that sign-in link has been used, or has expired",
    remedy: 'Run "tend ui" for another.',
  });
}
