import { Node } from "../../apis/kinds/node.ts";
import { User } from "../../apis/kinds/user.ts";
import { Problem } from "../../apis/problem.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { isTokenOf, readToken } from "./bearer-tokens.ts";
import type { Caller, Proof } from "./caller.ts";
import { CUT_OFF } from "./credentials.ts";
import { OidcVerifier } from "./oidc.ts";

const ASK_FOR_ANOTHER =
  'Ask an administrator for another. On a control peer, root can run "tend user rescue".';

/** Finds out who is calling, and whether they still belong. It goes by this peer's cache. */
export class Authenticator {
  private readonly state: State;
  private readonly oidc = new OidcVerifier();

  constructor(state: State) {
    this.state = state;
  }

  /** A token counts before a certificate. */
  async identify(proof: Proof): Promise<Caller> {
    const { token, address, flaw } = proof;
    if (token === undefined && proof.holder) return callerOf(proof);
    if (token === undefined) {
      const remedy = flaw
        ? `A node is let back in with "tend invite --node". A user: ${ASK_FOR_ANOTHER}`
        : 'Present a certificate or a bearer token, or run "tend login".';
      throw unknown(flaw ?? "this call needs credentials", remedy);
    }

    const own = readToken(token);
    if (!own) return this.loggedIn(token, address);
    const record = this.state.cache.credentials.get(`${own.user}/${own.id}`);
    if (record?.kind !== "token" || !isTokenOf(token, record)) {
      throw unknown("that token is unknown, or revoked");
    }
    const { onlyReads } = record;
    const expiresAt = Date.parse(record.expiresAt);
    return {
      kind: "user",
      name: own.user,
      id: own.id,
      via: "token",
      address,
      expiresAt,
      onlyReads,
    };
  }

  /** Throws once a caller has been removed, disabled or revoked, or its token has expired. */
  requireStanding(caller: Caller): void {
    if (caller.kind === "node") return this.requireNode(caller);
    if (caller.kind !== "user") return;
    const { name, id, via, expiresAt, login } = caller;
    const { world, cache } = this.state;
    const user = world.find(User, "", name);
    const spec = user && specIn(User, user);
    const cutOff = cache.credentials.get(`${name}/${CUT_OFF}`);
    const isGood = login
      ? spec?.oidc === login.subject &&
        world.settings.oidc?.issuer === login.issuer &&
        !(cutOff && login.issuedAt <= Date.parse(cutOff.createdAt))
      : cache.credentials.get(`${name}/${id}`)?.kind === via;
    const what = login ? "login" : via;
    const remedy = login ? 'Run "tend login".' : ASK_FOR_ANOTHER;
    if (!spec || !isGood) throw unknown(`this ${what} of ${name} has been revoked`, remedy);
    if (spec.disabled) throw unknown(`the User "${name}" is disabled`, "Ask an administrator.");
    // A certificate's end closes its connection.
    if (via !== "certificate" && expiresAt <= Date.now()) {
      throw unknown(`this ${what} of ${name} has expired`, remedy);
    }
  }

  isControlPeer({ kind, name }: Caller): boolean {
    return kind === "node" && this.state.world.controlPeers.some((peer) => peer.name === name);
  }

  private requireNode({ name, id }: Caller): void {
    if (this.state.world.find(Node, "", name)?.metadata.uuid === id) return;
    throw new Problem({
      code: "Denied",
      message: `${name} has been removed from the cluster`,
      remedy: "It can join again, with an empty data folder.",
    });
  }

  private async loggedIn(token: string, address: string): Promise<Caller> {
    const { oidc: settings } = this.state.world.settings;
    if (!settings) throw unknown("that token is unknown, or revoked");
    const { expiresAt, ...login } = await this.oidc.verify(token, settings);
    const user = this.state.world.list(User).find((it) => specIn(User, it).oidc === login.subject);
    if (!user) {
      const remedy = `An administrator can add one with "tend user add NAME --oidc ${login.subject}".`;
      throw unknown(`no User has the login "${login.subject}"`, remedy);
    }
    const { name } = user.metadata;
    return { kind: "user", name, id: "", via: "oidc", address, expiresAt, login };
  }
}

/** As its certificate has it, if it has one. */
export function callerOf({ holder, address }: Proof): Caller {
  return holder
    ? { ...holder, via: "certificate", address, holder }
    : { kind: "stranger", name: address, id: "", via: "nothing", address, expiresAt: Infinity };
}

function unknown(message: string, remedy = ASK_FOR_ANOTHER): Problem {
  return new Problem({ code: "Unauthenticated", message, remedy });
}
