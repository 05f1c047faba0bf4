import { randomBytes, randomUUID } from "node:crypto";
import {
  Environments,
  type OperationProgress as Message,
} from "../apis/generated/tend/v1alpha/environments_pb.ts";
import type { Direction, OperationStatus, Phase } from "../apis/kinds/environment.ts";
import type { Reference } from "../apis/object.ts";
import type { Connection } from "./connection.ts";
import { ATTEND_PATIENCE_MS, type Named } from "./services.ts";

export interface OperateOptions {
  /** Only these Resources, by name or alias. `up` adds what they need. */
  resources?: string[];
  /** `up` also provisions those that are up and unchanged. */
  again?: boolean;
}

export interface ResourceProgress {
  name: string;
  phase: Phase;
  /** Absent if it took none. */
  run?: string;
  reason?: string;
}

export interface OperationProgress extends Omit<OperationStatus, "by" | "startedAt" | "endedAt"> {
  /** Those that have moved since the last progress. */
  resources: ResourceProgress[];
}

export interface ResourcePlan {
  name: string;
  action: "provision" | "destroy" | "none" | "fail";
  /** The name by which to `follow` the plan of its TaskBook, if that can be made. */
  plan?: string;
  note?: string;
}

export class EnvironmentCalls {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Returns once the operation is stored. The cluster carries it out, followed or not. */
  up(environment: Named, options: OperateOptions = {}): Promise<OperationProgress> {
    return this.begin("up", { ...environment, ...options });
  }

  down(environment: Named, options: OperateOptions = {}): Promise<OperationProgress> {
    return this.begin("down", { ...environment, ...options });
  }

  /** What `up` or `down` would do. It changes nothing. */
  async plan(
    direction: Direction,
    environment: Named,
    options: OperateOptions = {},
  ): Promise<ResourcePlan[]> {
    const method = direction === "up" ? Environments.method.planUp : Environments.method.planDown;
    const { resources } = await this.connection.call(method, { ...environment, ...options });
    return resources.map(({ name, action, plan, note }) => ({
      name,
      action: action as ResourcePlan["action"],
      plan: plan || undefined,
      note: note || undefined,
    }));
  }

  /** Yields as an operation moves on, at least every few seconds, and last how it ended. */
  async *follow(environment: Named, id: string): AsyncGenerator<OperationProgress> {
    for (let cursor = ""; ;) {
      const request = { ...environment, id, cursor };
      const answer = await this.connection.call(
        Environments.method.attend,
        request,
        ATTEND_PATIENCE_MS,
      );
      yield progressFrom(answer);
      if (answer.phase !== "running") return;
      cursor = answer.cursor;
    }
  }

  /** Ends the operation that is under way, and its Runs. */
  async cancel(environment: Named): Promise<OperationProgress> {
    const request = { ...environment, requestId: randomUUID() };
    return progressFrom(await this.connection.call(Environments.method.cancel, request));
  }

  /** Starts its `discover` steps now, and returns their Run. */
  async discover(environment: Named): Promise<Reference> {
    const request = { ...environment, requestId: randomUUID() };
    const { namespace, run } = await this.connection.call(Environments.method.discover, request);
    return { kind: "Run", namespace, name: run };
  }

  private async begin(
    direction: Direction,
    terms: Named & OperateOptions,
  ): Promise<OperationProgress> {
    const request = { ...terms, id: randomBytes(4).toString("hex") };
    return progressFrom(await this.connection.call(Environments.method[direction], request));
  }
}

function progressFrom({
  id,
  direction,
  phase,
  message,
  done,
  total,
  resources,
}: Message): OperationProgress {
  return {
    ...({ id, direction, phase, message, done, total } as Omit<OperationProgress, "resources">),
    resources: resources.map((it) => ({
      name: it.name,
      phase: it.phase as Phase,
      run: it.run || undefined,
      reason: it.reason || undefined,
    })),
  };
}
