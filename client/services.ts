import { randomBytes } from "node:crypto";
import {
  Services,
  type DeployProgress as ProgressMessage,
} from "../apis/generated/tend/v1alpha/services_pb.ts";
import type { DeployStatus } from "../apis/kinds/service.ts";
import type { Weights } from "../apis/traffic.ts";
import type { Connection } from "./connection.ts";
import { plain } from "./messages.ts";

/** A deploy is attended through the loss of a peer, and an election. */
export const ATTEND_PATIENCE_MS = 30_000;

/** The namespace is `default` unless it is given. */
export interface Named {
  namespace?: string;
  name: string;
}

export interface DeployOptions {
  version: string;
  /** The version's share after each step. The default is all at once. */
  percents?: number[];
  /** How long the error rate is watched after each step. */
  watchMs?: number;
  /** If set, it fails and frees its lock unless it is followed. */
  attended?: boolean;
}

export interface DeployProgress extends Pick<DeployStatus, "id" | "phase" | "message"> {
  /** The weights that are published. */
  traffic: Weights;
  warnings: string[];
}

export interface InstanceOutput {
  instance: string;
  node: string;
  number: number;
  version: string;
  text: string;
  cursor: string;
}

export interface Lingering {
  namespace: string;
  name: string;
  /** Why its instances have nowhere to go. Empty while they are moving. */
  obstacle: string;
}

export class ServiceCalls {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Returns once it has the lock. */
  async deploy(service: Named, options: DeployOptions): Promise<DeployProgress> {
    const request = { ...service, ...options, id: newId() };
    return progressFrom(await this.connection.call(Services.method.deploy, request));
  }

  /** With `only`, it ends that deploy if it is under way, and does nothing else. */
  async rollBack(
    service: Named,
    options: { attended?: boolean; only?: string } = {},
  ): Promise<DeployProgress> {
    const request = { ...service, ...options, id: newId() };
    return progressFrom(await this.connection.call(Services.method.rollback, request));
  }

  /** Yields each new message of a deploy, and last how it ended. */
  async *follow(service: Named, id: string): AsyncGenerator<DeployProgress> {
    let message = "";
    for (;;) {
      const request = { ...service, id, message };
      const progress = progressFrom(
        await this.connection.call(Services.method.attend, request, ATTEND_PATIENCE_MS),
      );
      if (progress.message !== message || progress.phase !== "running") yield progress;
      if (progress.phase !== "running") return;
      message = progress.message;
    }
  }

  /** `cursors` are by instance. `problems` are by node. */
  async readOutput(
    service: Named,
    options: { nodes?: string[]; cursors?: Record<string, string> } = {},
  ): Promise<{ outputs: InstanceOutput[]; problems: Record<string, string> }> {
    const request = { ...service, ...options };
    const { outputs, problems } = await this.connection.call(Services.method.readOutput, request);
    return { outputs: outputs.map(plain), problems };
  }

  /** Returns the Services that are still there. */
  async drain(
    node: string,
    options: { undo?: boolean; onlyLook?: boolean } = {},
  ): Promise<Lingering[]> {
    const { services } = await this.connection.call(Services.method.drain, { node, ...options });
    return services.map(plain);
  }
}

function newId(): string {
  return randomBytes(4).toString("hex");
}

function progressFrom(message: ProgressMessage): DeployProgress {
  return { ...plain(message), phase: message.phase as DeployProgress["phase"] };
}
