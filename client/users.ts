import { Audit, Users } from "../apis/generated/tend/v1alpha/users_pb.ts";
import type { Connection } from "./connection.ts";
import { plain, type Fields } from "./messages.ts";
import type * as messages from "../apis/generated/tend/v1alpha/users_pb.ts";

export type Grant = Fields<messages.Grant>;
export type Certificate = Fields<messages.Certificate>;
export type Credential = Fields<messages.Credential>;
export type AuditEntry = Fields<messages.AuditEntry>;
export type Token = Fields<messages.CreateTokenResponse>;
export type SignInCode = Fields<messages.CreateSignInCodeResponse>;

export interface Identity {
  user: string;
  via: string;
  expiresAt: string;
  /** One whose namespace is empty holds in the whole cluster. */
  grants: Grant[];
}

export function identityFrom({ user, via, expiresAt, grants }: messages.WhoAmIResponse): Identity {
  return { user, via, expiresAt, grants: grants.map(plain) };
}

/** The credentials of Users, and what they have done. */
export class UserCalls {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Whether a peer has said, since this client connected, that `renew` is due, or for a token `trust`. */
  get isRenewalDue(): boolean {
    return this.connection.isRenewalDue;
  }

  async whoAmI(): Promise<Identity> {
    return identityFrom(await this.connection.call(Users.method.whoAmI, {}));
  }

  /** The CAs to trust from now on, as PEM. */
  async trust(): Promise<string> {
    return (await this.connection.call(Users.method.whoAmI, {})).ca;
  }

  /** The issuer is empty if the cluster has no OpenID provider. */
  async describeLogin(): Promise<Fields<messages.DescribeLoginResponse>> {
    return plain(await this.connection.call(Users.method.describeLogin, {}));
  }

  async certify(order: {
    user: string;
    publicKey: string;
    ttlMs?: number;
    note?: string;
  }): Promise<Certificate> {
    return plain(await this.connection.call(Users.method.certify, order));
  }

  /** The caller's certificate, issued again for the same key. */
  async renew(): Promise<Certificate> {
    return plain(await this.connection.call(Users.method.renew, {}));
  }

  async createToken(order: { user?: string; ttlMs?: number; note?: string } = {}): Promise<Token> {
    return plain(await this.connection.call(Users.method.createToken, order));
  }

  /** For the dashboard, which trades it for a token that lasts `ttlMs` and only reads. */
  async createSignInCode(order: { ttlMs?: number } = {}): Promise<SignInCode> {
    return plain(await this.connection.call(Users.method.createSignInCode, order));
  }

  async credentials(user?: string): Promise<Credential[]> {
    return (await this.connection.call(Users.method.listCredentials, { user })).credentials.map(
      plain,
    );
  }

  /** Without an id, all of the user's. Returns the ids. */
  async revoke(user: string, id?: string): Promise<string[]> {
    return (await this.connection.call(Users.method.revoke, { user, id })).ids;
  }

  async audit(
    query: { user?: string; namespace?: string; since?: string; limit?: number } = {},
  ): Promise<AuditEntry[]> {
    return (await this.connection.call(Audit.method.list, query)).entries.map(plain);
  }
}
