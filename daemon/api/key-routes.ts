import { Authorities, NodeKeys } from "../../apis/generated/tend/v1alpha/operations_pb.ts";
import { Allowance } from "../access/allowance.ts";
import { proposeNewAuthorities, proposeRetirement } from "../identity/authorities.ts";
import { standingOf, type Standing } from "../identity/authorities.ts";
import type { Registrar } from "../identity/registrar.ts";
import { requireNode } from "../objects/admission.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";

const RENEWALS = { perSecond: 2, burst: 10 };

export function keyRoutes(state: State, peer: PeerParts, registrar: Registrar): Route[] {
  const { writer, keys } = peer;
  const renewals = new Allowance();
  const standing = async (): Promise<Standing> => standingOf(state, await keys.current());

  return [
    unary(NodeKeys.method.renew, async ({ publicKey, storePublicKey }, { caller }) => {
      renewals.spend(caller.name, RENEWALS);
      await state.sync();
      const node = requireNode(state.world, caller.name);
      const enrolment = await registrar.enrol(node, { node: publicKey, store: storePublicKey });
      return { enrolment: JSON.stringify(enrolment) };
    }),

    unary(NodeKeys.method.fetchGossipKeys, async () => {
      await state.sync();
      return { keys: (await keys.current()).gossipKeys };
    }),

    unary(Authorities.method.describe, async () => {
      await state.sync();
      return standing();
    }),

    unary(Authorities.method.rotate, async ({ requestId }) => {
      await writer.write(requestId, () => proposeNewAuthorities(peer));
      return standing();
    }),

    unary(Authorities.method.retire, async ({ requestId, force }) => {
      await writer.write(requestId, () => proposeRetirement(state, peer, force));
      return standing();
    }),
  ];
}
