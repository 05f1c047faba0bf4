import { Delegations } from "../../apis/generated/tend/v1alpha/delegations_pb.ts";
import { Reception } from "../delegation/reception.ts";
import type { Sealer } from "../identity/sealing.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";

/** A node is answered only about the steps that are delegated to it. */
export function delegationRoutes(state: State, sealer: Sealer): Route[] {
  const reception = new Reception(state, sealer);

  return [
    unary(Delegations.method.take, async ({ id, attempt }, { caller }) => {
      const visit = await reception.take(id, caller.name, attempt);
      return { visit: visit && JSON.stringify(visit) };
    }),

    unary(Delegations.method.fetch, async ({ id, digest }, { caller }) => ({
      content: await reception.fetch(id, caller.name, digest),
    })),

    unary(Delegations.method.finish, async ({ id, attempt, reply }, { caller }) => {
      await reception.finish(id, caller.name, attempt, reply);
      return {};
    }),
  ];
}
