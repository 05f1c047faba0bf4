// Has OpenTofu create a cluster's hosts. There is no store yet, so the state begins beside the
// config, in the care of the same module that a TaskBook would use.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { generatedName, type TendObject } from "../../apis/object.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { hasCode, messageOf, Problem } from "../../apis/problem.ts";
import type { NodeReport } from "../../apis/report.ts";
import { requireSummary } from "../../apis/tofu-state.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { asData, type ValueMap } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { lockFolder } from "../../daemon/home/lock.ts";
import { Engine } from "../../engine/engine.ts";
import { submittedTaskBook } from "../../engine/from-objects.ts";
import { localStatePath, readLocalState } from "../../engine/states/local-states.ts";
import { MODULES } from "../../modules/index.ts";
import { withClient } from "../connect.ts";
import { StandIn } from "../local/stand-in.ts";
import { remark, warn } from "../output/terminal.ts";
import { SYSTEM, systemObject, systemResource } from "./objects.ts";

export const FOUNDRY_RESOURCE = "opentofu";
const STATE = { namespace: SYSTEM.namespace, name: "bootstrap" };
const TIMEOUT_MS = 2 * 3_600_000;

export interface Order {
  folder: string;
  vars: ValueMap;
  allowDestroy: boolean;
  /** Whether hosts are named besides, by which an existing cluster can be known. */
  hasOtherHosts: boolean;
}

export class Foundry {
  readonly statePath: string;
  private readonly config: string;
  private readonly order: Order;
  private readonly stateFolder: string;

  constructor(config: string, order: Order) {
    this.config = config;
    this.order = order;
    this.stateFolder = `${config}.bootstrap`;
    this.statePath = localStatePath(this.stateFolder, STATE.namespace, STATE.name);
  }

  get resource(): TendObject {
    const { namespace, name } = STATE;
    return systemResource(FOUNDRY_RESOURCE, {
      description: `What ${resolve(this.order.folder)} made. See "tend opentofu pull ${name} -n ${namespace}"`,
      tags: ["opentofu"],
    });
  }

  /** Applies the folder, and returns its outputs. */
  async cast(): Promise<ValueMap> {
    const unlock = await lockFolder(this.stateFolder);
    try {
      const isReachable = existsSync(this.config) && (await this.catchUp());
      const { problem, steps } = await this.apply();
      if (steps[0]?.diff) remark(steps[0].diff.trimEnd());
      // Also after a failure, which may have made some of it.
      if (isReachable) await withClient({}, (client) => this.store(client)).catch(warnUnstored);
      if (!problem) return decodeMap(steps[0]?.outputs ?? "");
      const remedy =
        problem.code === "Refused" && problem.message.includes("would destroy")
          ? DESTROYING
          : problem.remedy;
      throw new Problem({ ...problem, at: undefined, remedy });
    } finally {
      unlock();
    }
  }

  async store(client: Client): Promise<void> {
    const content = readLocalState(this.statePath);
    if (content !== undefined) await client.tofuStates.push({ ...STATE, content });
  }

  /** Takes the store's copy if that is newer. Returns whether the cluster has answered. */
  private async catchUp(): Promise<boolean> {
    const own = readLocalState(this.statePath);
    let stored: string | undefined;
    try {
      stored = await withClient({}, storedState);
    } catch (error) {
      if (own === undefined || !hasCode(error, "Unreachable", "NoQuorum")) throw error;
      warn(
        `the cluster does not answer, so the state in ${this.statePath} is taken for the newest`,
      );
      return false;
    }
    if ((own ?? stored) === undefined && !this.order.hasOtherHosts) {
      throw refusal(
        `${this.config} holds the access to a cluster that --opentofu did not make`,
        "Name its control peers with --ssh too, or give --context NAME for a new one.",
      );
    }
    if (stored === undefined || stored === own) return true;
    const [theirs, ours] = [
      requireSummary(stored),
      own === undefined ? undefined : requireSummary(own),
    ];
    if (ours && (ours.lineage !== theirs.lineage || ours.serial === theirs.serial)) {
      throw refusal(
        `${this.statePath} and the cluster's state "${STATE.name}" have gone separate ways`,
        'Move the file away to go by the cluster\'s, or store it with "tend opentofu push --force".',
      );
    }
    if (!ours || ours.serial < theirs.serial) writePrivateFile(this.statePath, stored);
    return true;
  }

  private async apply(): Promise<NodeReport> {
    const { folder, vars, allowDestroy } = this.order;
    remark(`Applying ${folder} with OpenTofu`);
    const path = asData(resolve(folder));
    const opentofu = { name: STATE.name, path, vars: asData(vars), allowDestroy };
    const taskBook = systemObject("TaskBook", STATE.name, {
      mode: "manual",
      steps: [{ opentofu }],
    });
    const job = {
      run: generatedName(STATE.name),
      isPlan: false,
      taskBook: submittedTaskBook(taskBook, new Map()),
      inputs: new StandIn([], STATE.namespace).inputs(new Map()),
      stepTimeoutMs: TIMEOUT_MS,
    };
    const engine = new Engine({ modules: MODULES, stateFolder: this.stateFolder });
    const interruption = new AbortController();
    const interrupt = (): void => {
      warn("waiting for OpenTofu to finish what it has begun");
      interruption.abort();
    };
    process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
    try {
      const options = { signal: interruption.signal, onProgress: () => undefined };
      return (await engine.run(job, options)).report;
    } finally {
      process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
      await engine.close();
    }
  }
}

const DESTROYING = "Give the same --var as before. If this is meant, add --allow-destroy.";

async function storedState({ tofuStates }: Client): Promise<string | undefined> {
  const state = (await tofuStates.list(STATE.namespace)).find(({ name }) => name === STATE.name);
  if (state?.lock) {
    const { run, node } = state.lock;
    throw refusal(
      `the state "${STATE.name}" is locked by the run ${run} on ${node}`,
      "Run this again when that has ended.",
    );
  }
  return state?.savedAt ? tofuStates.pull(STATE) : undefined;
}

function warnUnstored(error: unknown): void {
  warn(`the cluster does not have the newest state yet: ${messageOf(error)}`);
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}
