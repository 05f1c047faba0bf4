import { TofuStates } from "../../apis/generated/tend/v1alpha/opentofu_pb.ts";
import type { Sealer } from "../identity/sealing.ts";
import { forgetState, listStates, pullState } from "../opentofu/operating.ts";
import { pushState, unlockState } from "../opentofu/operating.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";

export function tofuRoutes(state: State, sealer: Sealer): Route[] {
  const safe = { state, sealer };
  return [
    unary(TofuStates.method.list, async ({ namespace }) => {
      await state.sync();
      return { items: listStates(state, namespace) };
    }),

    unary(TofuStates.method.pull, async (request) => {
      await state.sync();
      return { content: await pullState(safe, request) };
    }),

    unary(TofuStates.method.push, async (request, { caller }) => {
      await state.sync();
      return { changed: await pushState(safe, request, caller.name) };
    }),

    unary(TofuStates.method.unlock, async (request) => {
      await state.sync();
      return { lock: await unlockState(state, request) };
    }),

    unary(TofuStates.method.forget, async (request) => {
      await state.sync();
      await forgetState(state, request);
      return {};
    }),
  ];
}
