import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { hear } from "../coordination/desk.ts";
import type { Sealer } from "../identity/sealing.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";

const LONGEST_NAME = 128;

export function coordinationRoutes(state: State, sealer: Sealer): Route[] {
  return [
    unary(Agents.method.coordinate, async (request, { caller, signal }) => {
      const { job, plea, number } = request;
      const taskBook = request.taskBook.slice(0, LONGEST_NAME);
      const sender = request.sender.slice(0, LONGEST_NAME);
      const petition = { state, sealer, node: caller.name, job, taskBook, sender, number };
      return { reply: JSON.stringify(await hear(plea, petition, signal)) };
    }),
  ];
}
