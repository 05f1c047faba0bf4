import { randomBytes } from "node:crypto";
import {
  Environments,
  type OperateRequest,
} from "../../apis/generated/tend/v1alpha/environments_pb.ts";
import { Environment, type Direction, type OperationStatus } from "../../apis/kinds/environment.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import { attend } from "../environments/attending.ts";
import { startDiscovery } from "../environments/discovery.ts";
import {
  amend,
  begin,
  requireEnvironment,
  type Beginning,
  type Wish,
} from "../environments/operations.ts";
import { planOperation, type Intent } from "../environments/planning.ts";
import { token } from "../node-reports.ts";
import { resolveReference } from "../objects/reading.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { World } from "../state/world.ts";
import type { Proposal, Writer } from "../state/writer.ts";
import { unary, type Call, type Route } from "./route.ts";

type Named = Pick<OperateRequest, "namespace" | "name">;
type Answer = Pick<OperationStatus, "id" | "direction" | "phase" | "message" | "done" | "total">;

export function environmentRoutes(state: State, writer: Writer): Route[] {
  const operate = (request: OperateRequest, wish: Wish): Promise<Answer> => {
    const subject = objectId(resolveReference({ ...request, kind: Environment.name }));
    return writer.write(`${subject} ${wish.direction} ${wish.id}`, (world) =>
      proposalOf(begin(state, environmentIn(world, request), wish)),
    );
  };
  const plan = async (request: OperateRequest, wish: Wish): Promise<{ resources: Intent[] }> => {
    await state.sync();
    return { resources: await planOperation(state, environmentIn(state.world, request), wish) };
  };

  return [
    unary(Environments.method.up, (it, call) => operate(it, wishOf("up", it, call))),
    unary(Environments.method.down, (it, call) => operate(it, wishOf("down", it, call))),
    unary(Environments.method.planUp, (it, call) => plan(it, wishOf("up", it, call))),
    unary(Environments.method.planDown, (it, call) => plan(it, wishOf("down", it, call))),

    unary(Environments.method.attend, async (request, { signal }) => {
      await state.sync();
      return attend(state, environmentIn(state.world, request), request, signal);
    }),

    unary(Environments.method.cancel, (request, { caller }) =>
      writer.write(request.requestId, (world) =>
        proposalOf(amend(state, environmentIn(world, request), { cancelledBy: caller.name })),
      ),
    ),

    unary(Environments.method.discover, (request, { caller }) =>
      writer.write(request.requestId, async (world) => {
        const environment = environmentIn(world, request);
        const { run, ...write } = await startDiscovery(state, environment, caller.name);
        return { ...write, answer: { namespace: environment.metadata.namespace, run } };
      }),
    ),
  ];
}

function wishOf(direction: Direction, request: OperateRequest, { caller }: Call): Wish {
  const given = request.id || randomBytes(4).toString("hex");
  return {
    id: parseWith(token(), new Sourced(given), "the operation's id"),
    direction,
    by: caller.name,
    resources: request.resources.length > 0 ? request.resources : undefined,
    isAgain: (direction === "up" && request.again) || undefined,
  };
}

function environmentIn(world: World, { namespace, name }: Named): ObjectRecord {
  return requireEnvironment(world, resolveReference({ kind: Environment.name, namespace, name }));
}

function proposalOf({ operation, ...write }: Beginning): Promise<Proposal<Answer>> {
  const { id, direction, phase, message, done, total } = operation;
  return Promise.resolve({ ...write, answer: { id, direction, phase, message, done, total } });
}
