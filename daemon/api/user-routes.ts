import { Audit, Users } from "../../apis/generated/tend/v1alpha/users_pb.ts";
import { httpUrl, outerEndpoint } from "../../apis/kinds/node.ts";
import { Problem } from "../../apis/problem.ts";
import type { AuditLog } from "../access/audit.ts";
import type { Caller } from "../access/caller.ts";
import { UserCredentials } from "../access/credentials.ts";
import { CLUSTER, grantsOf, isMet } from "../access/roles.ts";
import { Sessions } from "../access/sessions.ts";
import type { UserCertificate } from "../access/user-certificates.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { State } from "../state/state.ts";
import { groupOf, nameOf } from "../state/table.ts";
import { unary, type Route } from "./route.ts";

const AUDIT_ENTRIES = { byDefault: 100, atMost: 10_000 };

export function userRoutes(state: State, peer: PeerParts, audit: AuditLog): Route[] {
  const credentials = new UserCredentials(state, peer);
  const sessions = new Sessions(state, peer);
  const isAdministrator = ({ name }: Caller): boolean =>
    isMet(state.world, name, { role: "admin", namespace: CLUSTER });
  const asMessage = ({ id, cert, ca, record }: UserCertificate): object => {
    const endpoints = state.world.controlPeers.map(({ spec }) => outerEndpoint(spec));
    return { id, cert, ca, expiresAt: record.expiresAt, endpoints };
  };

  return [
    unary(Users.method.whoAmI, async (_, { caller: { name, via, expiresAt } }) => {
      await state.sync();
      const grants = grantsOf(state.world, name);
      const { ca } = peer.home.credentials;
      return { user: name, via, expiresAt: new Date(expiresAt).toISOString(), grants, ca };
    }),

    unary(Users.method.describeLogin, () => {
      const { issuer, clientId, ca } = state.world.settings.oidc ?? {};
      return Promise.resolve({ issuer, clientId, ca });
    }),

    unary(Users.method.certify, async ({ user, publicKey, ttlMs: lifeMs, note }, call) => {
      const order = { user, publicKey, lifeMs, note, issuedBy: call.caller.name };
      return asMessage(await credentials.certify(order, call.confirm));
    }),

    unary(Users.method.renew, async (_, { caller }) => asMessage(await credentials.renew(caller))),

    unary(Users.method.rescue, async ({ publicKey }, { caller }) =>
      asMessage(await credentials.rescue(publicKey, caller.name)),
    ),

    unary(Users.method.createToken, async ({ user: given, ttlMs: lifeMs, note }, call) => {
      const { caller, confirm } = call;
      const user = given || caller.name;
      const notAfter = isAdministrator(caller) ? Infinity : caller.expiresAt;
      const parent = (user === caller.name && caller.id) || undefined;
      const order = { user, lifeMs, note, notAfter, parent, issuedBy: caller.name };
      return { user, ...(await credentials.createToken(order, confirm)) };
    }),

    unary(Users.method.createSignInCode, async ({ ttlMs }, { caller, confirm }) => {
      const code = await sessions.offer(caller, ttlMs, confirm);
      const self = state.world.controlPeers.find(({ name }) => name === peer.home.settings.name);
      return { ...code, user: caller.name, httpUrl: httpUrl(self?.spec ?? peer.home.settings) };
    }),

    unary(Users.method.listCredentials, async ({ user }, { caller }) => {
      await state.sync();
      const table = state.cache.credentials;
      const isOfAll = user === "" && isAdministrator(caller);
      const now = new Date().toISOString();
      const rows = (isOfAll ? table.rows() : table.inGroup(user || caller.name))
        .filter(({ value }) => value.kind !== "cutOff" && value.expiresAt > now)
        .sort((a, b) => a.createRevision - b.createRevision);
      return {
        credentials: rows.map(({ id, value: { kind, createdAt, expiresAt, issuedBy, note } }) => {
          return { user: groupOf(id), id: nameOf(id), kind, createdAt, expiresAt, issuedBy, note };
        }),
      };
    }),

    unary(Users.method.revoke, async ({ user, id }, { caller }) => ({
      ids: await credentials.revoke(user || caller.name, id || undefined, caller.name),
    })),

    unary(Audit.method.list, async ({ user, namespace, since, limit }) => {
      await state.sync();
      const entries = await audit.read({
        user: user || undefined,
        namespace,
        since: since && instantOf(since),
        limit: Math.min(limit || AUDIT_ENTRIES.byDefault, AUDIT_ENTRIES.atMost),
      });
      return { entries };
    }),
  ];
}

function instantOf(text: string): string {
  if (!Number.isNaN(Date.parse(text))) return new Date(text).toISOString();
  const remedy = "Write it like 2030-01-31T02:30:00Z.";
  throw new Problem({ code: "InvalidValue", message: '"since" is not a time', remedy });
}
