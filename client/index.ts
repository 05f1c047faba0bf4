// The package's public API.
export type { Drift, DriftStatus, NodeDrift } from "../apis/drift.ts";
export type { Graph, GraphEdge, GraphNode } from "../apis/graph.ts";
export type { LogEntry } from "../apis/log.ts";
export { loadManifests, type Manifests } from "../apis/manifests/load.ts";
export type { NetworkTables } from "../apis/network-tables.ts";
export type { Action, Metadata, Reference, TendObject } from "../apis/object.ts";
export { Problem, type Location, type ProblemCode, type ProblemData } from "../apis/problem.ts";
export type { NodeReport, Orphan, RunReport, StepReport } from "../apis/report.ts";
export type { Pause, Restraints, Slot } from "../apis/restraints.ts";
export { seal, type Slot as SecretSlot } from "../apis/secrets/sealing.ts";
export type { KeyChange } from "../apis/secrets/view.ts";
export { fromPlain, mapFromPlain, toPlain, type Plain } from "../apis/values/plain.ts";
export { Numeral, Verbatim, type Value, type ValueMap } from "../apis/values/value.ts";
export type { Definition, Explanation } from "../apis/variables/definitions.ts";
export type { CatalogCalls, GraphOptions, SearchHit, SearchOptions } from "./catalog.ts";
export type { Change } from "./changes.ts";
export { Client } from "./client.ts";
export type { Listing, NewEvent, Outcome, Query, Submission, WatchEvent } from "./client.ts";
export { readConfig } from "./config.ts";
export type { ConnectionOptions } from "./connection.ts";
export type {
  EnvironmentCalls,
  OperateOptions,
  OperationProgress,
  ResourcePlan,
  ResourceProgress,
} from "./environments.ts";
export type { FollowedRun, NodeUpdate, RunUpdate, TimedNodeReport } from "./follow.ts";
export type { FunctionCalls, FunctionRequest, FunctionResponse } from "./functions.ts";
export type { LogOptions, NodeLog } from "./logs.ts";
export type { RefPlan, SyncOutcome, SyncUpdate } from "./repositories.ts";
export type { Rekeying, SecretCalls } from "./secrets.ts";
export type {
  DeployOptions,
  DeployProgress,
  InstanceOutput,
  Lingering,
  ServiceCalls,
} from "./services.ts";
export type { AuthorityStanding, OperationCalls, Restoration } from "./operations.ts";
export type {
  AuditEntry,
  Certificate,
  Credential,
  Grant,
  Identity,
  Token,
  UserCalls,
} from "./users.ts";
export type { Finding } from "../apis/findings.ts";
