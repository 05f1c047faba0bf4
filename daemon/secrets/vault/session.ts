import { Sourced } from "../../../apis/values/source.ts";
import { textOf, type Value } from "../../../apis/values/value.ts";
import type { Login } from "./login.ts";
import { askVault, refusalOf, type VaultAnswer } from "./request.ts";

const SHORTEST_RENEWAL_MS = 250;
const FORBIDDEN = 403;

interface Lease {
  token: string;
  isRenewable: boolean;
  /** Halfway to its end, on the monotonic clock. */
  dueAt: number;
}

/** A token for one login, which is renewed, and replaced by logging in again when that fails. */
export class VaultSession {
  private readonly login: Login;
  private lease: Lease | undefined;
  private leasing: Promise<Lease> | undefined;

  constructor(login: Login) {
    this.login = login;
  }

  /** By then `get` must be called again, or the token may run out. */
  get dueAt(): number {
    return this.lease?.dueAt ?? Infinity;
  }

  async get(path: string): Promise<VaultAnswer> {
    const before = this.lease?.token;
    const lease = await this.currentLease();
    const answer = await askVault(this.login, { path, token: lease.token });
    const mayBeRevoked = lease.token === before && "roleId" in this.login.method;
    if (answer.status !== FORBIDDEN || !mayBeRevoked) return answer;

    if (this.lease === lease) this.lease = undefined;
    return askVault(this.login, { path, token: (await this.currentLease()).token });
  }

  /** The Secrets that share a login share one request. */
  private async currentLease(): Promise<Lease> {
    const { lease } = this;
    if (lease && performance.now() < lease.dueAt) return lease;
    this.leasing ??= this.obtain(lease).finally(() => (this.leasing = undefined));
    return (this.lease = await this.leasing);
  }

  private async obtain(old: Lease | undefined): Promise<Lease> {
    const renewed = old?.isRenewable ? await this.renew(old) : undefined;
    if (renewed) return renewed;
    const { method } = this.login;
    if ("token" in method) return this.lookUp(method.token);

    const body = { role_id: method.roleId, secret_id: method.secretId };
    const answer = await askVault(this.login, { path: `auth/${method.mount}/login`, body });
    const lease = leaseIn(answer);
    if (lease) return lease;
    throw refusalOf(answer, "refused the login", 'Check the "roleId" and the "secretId".');
  }

  private async renew({ token }: Lease): Promise<Lease | undefined> {
    const answer = await askVault(this.login, { path: "auth/token/renew-self", token, body: {} });
    return leaseIn(answer);
  }

  /** A token that may not look at itself may still be good for reading. */
  private async lookUp(token: string): Promise<Lease> {
    const answer = await askVault(this.login, { path: "auth/token/lookup-self", token });
    if (answer.status !== 200 && answer.status !== FORBIDDEN) {
      throw refusalOf(answer, "does not know the token", 'Check the "token" and the "address".');
    }
    const data = new Sourced(answer.body).get("data");
    const isRenewable = data?.get("renewable")?.value === true;
    return { token, isRenewable, dueAt: isRenewable ? halfway(data.get("ttl")?.value) : Infinity };
  }
}

function leaseIn({ status, body }: VaultAnswer): Lease | undefined {
  const auth = new Sourced(body).get("auth");
  const token = textOf(auth?.get("client_token")?.value);
  if (status !== 200 || !auth || !token) return undefined;
  const seconds = auth.get("lease_duration")?.value;
  const isRenewable = auth.get("renewable")?.value === true;
  return {
    token,
    isRenewable,
    dueAt: seconds === 0n && !isRenewable ? Infinity : halfway(seconds),
  };
}

function halfway(seconds: Value | undefined): number {
  return performance.now() + Math.max(Number(textOf(seconds)) * 500 || 0, SHORTEST_RENEWAL_MS);
}
