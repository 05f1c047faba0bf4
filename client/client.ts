import { randomUUID } from "node:crypto";
import type { NodeDrift } from "../apis/drift.ts";
import { Automation } from "../apis/generated/tend/v1alpha/automation_pb.ts";
import { Cluster, type StatusResponse } from "../apis/generated/tend/v1alpha/cluster_pb.ts";
import { Drift } from "../apis/generated/tend/v1alpha/drift_pb.ts";
import { Files, Objects } from "../apis/generated/tend/v1alpha/objects_pb.ts";
import { Runs } from "../apis/generated/tend/v1alpha/runs_pb.ts";
import { Variables } from "../apis/generated/tend/v1alpha/variables_pb.ts";
import type { NetworkTables } from "../apis/network-tables.ts";
import type { Reference, TendObject } from "../apis/object.ts";
import { hasCode } from "../apis/problem.ts";
import type { Pause, Restraints, Slot } from "../apis/restraints.ts";
import { driftByNode } from "../apis/rpc/drift.ts";
import { explanationFromMessage } from "../apis/rpc/explanations.ts";
import { objectFromMessage, objectToMessage, type ObjectMessage } from "../apis/rpc/objects.ts";
import type { Labels } from "../apis/selector.ts";
import { encodeValue } from "../apis/values/codec.ts";
import { fromPlain } from "../apis/values/plain.ts";
import type { ValueMap } from "../apis/values/value.ts";
import type { Explanation } from "../apis/variables/definitions.ts";
import { CatalogCalls } from "./catalog.ts";
import { changeFrom, referenceFrom, type Change } from "./changes.ts";
import { Connection, type ConnectionOptions } from "./connection.ts";
import { EnvironmentCalls } from "./environments.ts";
import { followRun, type FollowedRun, type NodeUpdate, type RunUpdate } from "./follow.ts";
import { FunctionCalls } from "./functions.ts";
import { readLogs, type LogOptions, type NodeLog } from "./logs.ts";
import { describeNetworks } from "./networks.ts";
import { OperationCalls } from "./operations.ts";
import { RepositoryCalls } from "./repositories.ts";
import { pauseFrom, restraintsFrom, slotFrom } from "./restraints.ts";
import { SecretCalls } from "./secrets.ts";
import { ServiceCalls } from "./services.ts";
import { TofuStateCalls } from "./tofu-states.ts";
import { UserCalls } from "./users.ts";

/** The namespace is `default` unless it is given. */
type Named = Omit<Reference, "namespace"> & { namespace?: string };

export interface Query {
  kind: string;
  namespace?: string;
  allNamespaces?: boolean;
  selector?: string;
}

export interface ReadOptions {
  /** If given, a cluster without a quorum answers with what it last knew, and this is called. */
  onStale?: () => void;
}

export interface Listing {
  kind: string;
  items: TendObject[];
  resourceVersion: string;
}

export interface Submission {
  objects: readonly TendObject[];
  /** The contents of the TaskBooks' files, by digest. */
  contents?: ReadonlyMap<string, Uint8Array>;
  /** Overrides the variables of these TaskBooks until their next apply. */
  vars?: ValueMap;
  /** The runs that it starts have only the steps with one of these tags, and none with those. */
  tags?: string[];
  skipTags?: string[];
}

export interface Outcome {
  changes: Change[];
  /** The runs or plans that were started. */
  runs: Reference[];
  warnings: string[];
  /** Other TaskBooks whose inputs an apply changed, and which run by themselves. */
  setOff: Reference[];
}

export interface NewEvent {
  type: string;
  namespace?: string;
  summary?: string;
  node?: string;
  data?: unknown;
  labels?: Labels;
}

export interface WatchEvent {
  type: "added" | "modified" | "deleted";
  object: TendObject;
}

/** Drives a cluster. It fails over between control peers, and a write takes effect once. */
export class Client {
  readonly repositories: RepositoryCalls;
  readonly secrets: SecretCalls;
  readonly services: ServiceCalls;
  readonly functions: FunctionCalls;
  readonly environments: EnvironmentCalls;
  readonly catalog: CatalogCalls;
  readonly tofuStates: TofuStateCalls;
  readonly users: UserCalls;
  readonly operations: OperationCalls;
  private readonly connection: Connection;

  constructor(options: ConnectionOptions) {
    this.connection = new Connection(options);
    this.connection.warmUp();
    this.repositories = new RepositoryCalls(this.connection);
    this.secrets = new SecretCalls(this.connection);
    this.services = new ServiceCalls(this.connection);
    this.functions = new FunctionCalls(this.connection);
    this.environments = new EnvironmentCalls(this.connection);
    this.catalog = new CatalogCalls(this.connection);
    this.tofuStates = new TofuStateCalls(this.connection);
    this.users = new UserCalls(this.connection);
    this.operations = new OperationCalls(this.connection);
  }

  async get(reference: Named, options: ReadOptions = {}): Promise<TendObject> {
    const { object } = await this.read(options, (allowStale) =>
      this.connection.call(Objects.method.get, { ...reference, allowStale }),
    );
    return objectFromMessage(object);
  }

  /** All pages, as they were at one moment. */
  async list(query: Query & { pageSize?: number }, options: ReadOptions = {}): Promise<Listing> {
    try {
      return await this.listPages(query, options);
    } catch (error) {
      // The peer that took over in mid-list may not remember that moment.
      if (!hasCode(error, "Expired")) throw error;
      return this.listPages(query, options);
    }
  }

  /** Yields every change after `resourceVersion`, once and in order, until the signal fires. */
  async *watch(
    query: Query & { resourceVersion?: string },
    signal?: AbortSignal,
  ): AsyncGenerator<WatchEvent> {
    const request = { ...query };
    const responses = this.connection.stream(Objects.method.watch, () => request, { signal });
    for await (const { events, resourceVersion } of responses) {
      request.resourceVersion = resourceVersion;
      for (const { type, object } of events) {
        yield { type: type as WatchEvent["type"], object: objectFromMessage(object) };
      }
    }
  }

  async create(object: TendObject): Promise<TendObject> {
    const request = { object: objectToMessage(object), requestId: randomUUID() };
    return objectFromMessage((await this.connection.call(Objects.method.create, request)).object);
  }

  /** Throws `Conflict` if the object was edited after its `resourceVersion` was read. */
  async update(object: TendObject): Promise<TendObject> {
    const request = { object: objectToMessage(object), requestId: randomUUID() };
    return objectFromMessage((await this.connection.call(Objects.method.update, request)).object);
  }

  /** Stores all of the objects or none, and starts the continuous TaskBooks among them. */
  async apply(submission: Submission): Promise<Outcome> {
    const request = { ...(await this.submit(submission)), requestId: randomUUID() };
    const { changes, runs, warnings, setOff } = await this.connection.call(
      Objects.method.apply,
      request,
    );
    return {
      changes: changes.map(changeFrom),
      runs: runs.map(referenceFrom),
      warnings,
      setOff: setOff.map(referenceFrom),
    };
  }

  async plan(submission: Submission): Promise<Outcome> {
    const request = await this.submit(submission);
    const { changes, plans, warnings } = await this.connection.call(Objects.method.plan, request);
    return {
      changes: changes.map(changeFrom),
      runs: plans.map(referenceFrom),
      warnings,
      setOff: [],
    };
  }

  async delete(objects: Reference[], onWarning?: (text: string) => void): Promise<Change[]> {
    const request = { objects, requestId: randomUUID() };
    const { changes, warnings } = await this.connection.call(Objects.method.delete, request);
    for (const warning of warnings) onWarning?.(warning);
    return changes.map(changeFrom);
  }

  /** Raises an Event. Its `data` is never taken for a template. */
  async emit({ data, ...event }: NewEvent): Promise<Reference> {
    const request = { ...event, data: data === undefined ? "" : encodeValue(fromPlain(data)) };
    const { namespace, name } = await this.connection.call(Automation.method.emit, {
      ...request,
      requestId: randomUUID(),
    });
    return { kind: "Event", namespace, name };
  }

  /** Starts a CronJob's Run now, and returns it. */
  async runCronJob(cronJob: { namespace?: string; name: string }): Promise<Reference> {
    const request = { ...cronJob, requestId: randomUUID() };
    const { namespace, run } = await this.connection.call(Automation.method.runCronJob, request);
    return { kind: "Run", namespace, name: run };
  }

  /** Waits for a run or a plan to end. */
  follow(
    run: Pick<Reference, "namespace" | "name">,
    onUpdate?: (update: NodeUpdate) => void,
    onRunUpdate?: (update: RunUpdate) => void,
  ): Promise<FollowedRun> {
    return followRun(this.connection, run, onUpdate, onRunUpdate);
  }

  /** The steps of a run and the output of their commands, which are fetched from its nodes. */
  logs(
    run: Pick<Reference, "namespace" | "name">,
    options: LogOptions = {},
  ): AsyncGenerator<NodeLog> {
    return readLogs(this.connection, run, options);
  }

  /** Returns false if the run had ended in another way. `follow` says when its nodes have stopped. */
  async cancel({ namespace, name }: Pick<Reference, "namespace" | "name">): Promise<boolean> {
    return (await this.connection.call(Runs.method.cancel, { namespace, name })).isCancelled;
  }

  /** Frees a node's disruption slot, and returns what had held it. */
  async release(node: string): Promise<Slot[]> {
    return (await this.connection.call(Runs.method.release, { node })).released.map(slotFrom);
  }

  /** Pauses a TaskBook, a Node, a CronJob or a Trigger, by default for a day. */
  async pause(reference: Named, terms: { reason?: string; forMs?: number } = {}): Promise<Pause> {
    const request = { ...reference, ...terms };
    return pauseFrom((await this.connection.call(Runs.method.pause, request)).pause);
  }

  /** Returns whether it had been paused. */
  async resume(reference: Named): Promise<boolean> {
    return (await this.connection.call(Runs.method.resume, reference)).wasPaused;
  }

  async restraints(): Promise<Restraints> {
    return restraintsFrom(await this.connection.call(Runs.method.listRestraints, {}));
  }

  /** What a variable is on a node, where that comes from, and what it overrode. */
  async explain(request: {
    variable: string;
    node: string;
    namespace?: string;
    taskBook?: string;
  }): Promise<Explanation> {
    const response = await this.connection.call(Variables.method.explain, request);
    return explanationFromMessage(request, response);
  }

  /** By node: what is not as its TaskBooks left it. Without a namespace, in all of them. */
  drift(query: {
    namespace?: string;
    taskBook?: string;
    nodes?: string[];
  }): Promise<Record<string, NodeDrift>> {
    return driftByNode(this.connection.stream(Drift.method.list, () => query));
  }

  /** Has nodes stop tracking a TaskBook's orphans, or those with these ids. Gives them by node. */
  forget(request: {
    namespace?: string;
    taskBook: string;
    ids?: string[];
    nodes?: string[];
  }): Promise<Record<string, NodeDrift>> {
    return driftByNode(this.connection.stream(Drift.method.forget, () => request));
  }

  /** The subnets, hosts and services of one Network, or of all. */
  networks(name?: string): Promise<NetworkTables[]> {
    return describeNetworks(this.connection, name);
  }

  status(): Promise<StatusResponse> {
    return this.connection.call(Cluster.method.status, {});
  }

  async invite(request: {
    roles: string[];
    labels?: Labels;
    ttlSeconds?: number;
    /** A node to let back in, instead of a new one. */
    node?: string;
  }): Promise<{ token: string; expiresAt: string }> {
    const { token, expiresAt } = await this.connection.call(Cluster.method.invite, request);
    return { token, expiresAt };
  }

  close(): void {
    this.connection.close();
  }

  private async listPages(query: Query, options: ReadOptions): Promise<Listing> {
    const items: TendObject[] = [];
    for (let pageToken = ""; ;) {
      const page = await this.read(options, (allowStale) =>
        this.connection.call(Objects.method.list, { ...query, pageToken, allowStale }),
      );
      items.push(...page.items.map(objectFromMessage));
      pageToken = page.nextPageToken;
      if (pageToken === "")
        return { kind: page.kind, items, resourceVersion: page.resourceVersion };
    }
  }

  private async read<Response extends { stale: boolean }>(
    { onStale }: ReadOptions,
    call: (allowStale: boolean) => Promise<Response>,
  ): Promise<Response> {
    const response = await call(onStale !== undefined);
    if (response.stale) onStale?.();
    return response;
  }

  /** Uploads the files that the cluster lacks, and words the request. */
  private async submit(
    submission: Submission,
  ): Promise<Pick<Submission, "tags" | "skipTags"> & { objects: ObjectMessage[]; vars: string }> {
    const { objects, contents, vars, tags, skipTags } = submission;
    if (contents && contents.size > 0) {
      const request = { digests: [...contents.keys()] };
      for (const digest of (await this.connection.call(Files.method.findMissing, request))
        .digests) {
        await this.connection.call(Files.method.upload, { content: contents.get(digest) });
      }
    }
    return {
      objects: objects.map(objectToMessage),
      vars: vars ? encodeValue(vars) : "",
      tags,
      skipTags,
    };
  }
}
