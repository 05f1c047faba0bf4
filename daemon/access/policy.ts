// Who may make each call. One that is not listed here is refused to everyone.
import { Health } from "../../apis/generated/grpc/health/v1/health_pb.ts";
import { ServerReflection } from "../../apis/generated/grpc/reflection/v1/reflection_pb.ts";
import { Automation } from "../../apis/generated/tend/v1alpha/automation_pb.ts";
import { Catalog } from "../../apis/generated/tend/v1alpha/catalog_pb.ts";
import { Cluster, Joining } from "../../apis/generated/tend/v1alpha/cluster_pb.ts";
import { Delegations } from "../../apis/generated/tend/v1alpha/delegations_pb.ts";
import { Drift } from "../../apis/generated/tend/v1alpha/drift_pb.ts";
import { Environments } from "../../apis/generated/tend/v1alpha/environments_pb.ts";
import { Functions, NodeBuilds } from "../../apis/generated/tend/v1alpha/functions_pb.ts";
import { Networks, NodeNetworks } from "../../apis/generated/tend/v1alpha/networks_pb.ts";
import { Agents, Peers } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Files, Objects } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { TofuStates } from "../../apis/generated/tend/v1alpha/opentofu_pb.ts";
import { Authorities, Backups, Doctor } from "../../apis/generated/tend/v1alpha/operations_pb.ts";
import { NodeKeys, Voters } from "../../apis/generated/tend/v1alpha/operations_pb.ts";
import { Repositories } from "../../apis/generated/tend/v1alpha/repositories_pb.ts";
import { Runs } from "../../apis/generated/tend/v1alpha/runs_pb.ts";
import { NodeSecrets, RootKeys, Secrets } from "../../apis/generated/tend/v1alpha/secrets_pb.ts";
import { NodeServices, Services } from "../../apis/generated/tend/v1alpha/services_pb.ts";
import { Audit, Users } from "../../apis/generated/tend/v1alpha/users_pb.ts";
import { Variables } from "../../apis/generated/tend/v1alpha/variables_pb.ts";
import type { UserRole } from "../../apis/kinds/role-binding.ts";
import { DEFAULT_NAMESPACE, type Reference } from "../../apis/object.ts";
import { readThrough } from "../catalog/links.ts";
import { resolveReference } from "../objects/reading.ts";
import type { World } from "../state/world.ts";
import type { Caller } from "./caller.ts";
import { changesIn, deed, deedOn, deedOnState, writing } from "./deeds.ts";
import { toDelete, toRead, toSteer, toWrite } from "./object-needs.ts";
import { CLUSTER, SOMEWHERE, type Need } from "./roles.ts";
import { rule, type Entry, type Rule } from "./rule.ts";

const LARGE = { isLarge: true };

const inItsNamespace =
  (role: UserRole, otherwise = DEFAULT_NAMESPACE) =>
  ({ namespace }: { namespace: string }): Need[] => [{ role, namespace: namespace || otherwise }];

/** The role that the audience names is enough, wherever the user has it. */
const anywhere = (): Need[] => [];

/** What is one's own takes no role. */
const ownOrAdministered = ({ user }: { user: string }, _: World, caller: Caller): Need[] =>
  user === "" || user === caller.name ? [] : [{ role: "admin", namespace: CLUSTER }];

const toHold = (reference: Reference): Need[] =>
  reference.kind === ""
    ? [{ role: "admin", namespace: CLUSTER }]
    : [{ role: "operator", namespace: resolveReference(reference).namespace }];

const READING: Entry[] = [
  rule(Objects.method.get, "viewer", { needs: toRead }),
  rule(Objects.method.list, "viewer", { needs: toRead }),
  rule(Objects.method.watch, "viewer", { needs: toRead }),
  rule(Catalog.method.search, "viewer", { needs: inItsNamespace("viewer", SOMEWHERE) }),
  rule(Catalog.method.graph, "viewer", { needs: (it, world) => toRead(readThrough(it), world) }),
  rule(Runs.method.follow, "viewer", { needs: inItsNamespace("viewer") }),
  rule(Runs.method.logs, "viewer", { needs: inItsNamespace("viewer") }),
  rule(Runs.method.listRestraints, "viewer", { needs: anywhere, worksUnloaded: true }),
  rule(Drift.method.list, "viewer", { needs: inItsNamespace("viewer", CLUSTER) }),
  rule(Secrets.method.recipient, "viewer", { needs: anywhere }),
  rule(Cluster.method.status, "viewer", { needs: anywhere, worksUnloaded: true }),
  rule(Doctor.method.examine, "viewer", { worksUnloaded: true }),
  rule(Authorities.method.describe, "viewer"),
  rule(Audit.method.list, "viewer"),
  rule(Networks.method.describe, "viewer"),
  rule(TofuStates.method.list, "viewer", { needs: inItsNamespace("viewer") }),
  rule(Functions.method.readBuildLog, "viewer", { needs: inItsNamespace("viewer") }),
  rule(Environments.method.attend, "viewer", { needs: inItsNamespace("viewer") }),
  rule(Services.method.readOutput, "viewer", { needs: inItsNamespace("viewer") }),
  rule(Services.method.countRequests, "viewer", { needs: inItsNamespace("viewer") }),
  ["GET /metrics", { audience: "viewer" }],
];

const OPERATING: Entry[] = [
  rule(Objects.method.create, "operator", {
    ...LARGE,
    needs: ({ object }, world) => toWrite(world, [object]),
    audit: ({ object }) => writing("create", [object]),
  }),
  rule(Objects.method.update, "operator", {
    ...LARGE,
    needs: ({ object }, world) => toWrite(world, [object]),
    audit: ({ object }) => writing("update", [object]),
  }),
  rule(Objects.method.apply, "operator", {
    ...LARGE,
    needs: ({ objects }, world) => toWrite(world, objects),
    audit: ({ objects }) => writing("apply", objects),
    auditResult: changesIn,
  }),
  // A plan has nodes run the commands that only read, as root.
  rule(Objects.method.plan, "operator", {
    ...LARGE,
    needs: ({ objects }, world) => toWrite(world, objects),
    audit: ({ objects }) => writing("plan", objects),
  }),
  rule(Objects.method.delete, "operator", {
    ...LARGE,
    needs: ({ objects }, world) => toDelete(world, objects),
    audit: ({ objects }) => deed("delete", objects),
  }),
  rule(Files.method.findMissing, "operator", { ...LARGE, needs: anywhere }),
  rule(Files.method.upload, "operator", { ...LARGE, needs: anywhere }),
  rule(Variables.method.explain, "operator", { needs: inItsNamespace("operator") }),
  rule(Drift.method.forget, "operator", {
    needs: inItsNamespace("operator"),
    audit: ({ namespace, taskBook: name, ids }) =>
      deedOn("forget", "TaskBook", { namespace, name }, ids.join(" ")),
  }),
  rule(Runs.method.cancel, "operator", {
    needs: inItsNamespace("operator"),
    audit: (run) => deedOn("cancel", "Run", run),
  }),
  rule(Runs.method.pause, "operator", {
    needs: toHold,
    audit: (request) => deed("pause", [request], request.reason),
  }),
  rule(Runs.method.resume, "operator", {
    needs: toHold,
    audit: (request) => deed("resume", request.kind === "" ? [] : [request]),
  }),
  rule(Runs.method.release, "operator", {
    audit: ({ node }) => deedOn("release", "Node", { name: node }),
  }),
  rule(Automation.method.emit, "operator", {
    needs: inItsNamespace("operator"),
    audit: ({ namespace }) => ({
      ...deedOn("emit", "Event", { namespace, name: "" }),
      isRoutine: true,
    }),
  }),
  rule(Automation.method.runCronJob, "operator", {
    needs: inItsNamespace("operator"),
    audit: (cronJob) => deedOn("run", "CronJob", cronJob),
  }),
  rule(Services.method.deploy, "operator", {
    needs: inItsNamespace("operator"),
    audit: (it) => deedOn("deploy", "Service", it, `${it.version} ${it.percents.join()}`.trim()),
  }),
  rule(Services.method.rollback, "operator", {
    needs: inItsNamespace("operator"),
    audit: (service) => deedOn("rollback", "Service", service),
  }),
  rule(Services.method.attend, "operator", { needs: inItsNamespace("operator") }),
  ...[Environments.method.up, Environments.method.down].map((method) =>
    rule(method, "operator", {
      needs: inItsNamespace("operator"),
      audit: (it) => deedOn(method.localName, "Environment", it, it.resources.join()),
    }),
  ),
  ...[Environments.method.planUp, Environments.method.planDown].map((method) =>
    rule(method, "operator", {
      needs: inItsNamespace("operator"),
      audit: (environment) => deedOn("plan", "Environment", environment),
    }),
  ),
  rule(Environments.method.cancel, "operator", {
    needs: inItsNamespace("operator"),
    audit: (environment) => deedOn("cancel", "Environment", environment),
  }),
  rule(Environments.method.discover, "operator", {
    needs: inItsNamespace("operator"),
    audit: (environment) => deedOn("discover", "Environment", environment),
  }),
  rule(Functions.method.invoke, "operator", {
    ...LARGE,
    needs: inItsNamespace("operator"),
    audit: (fn) => deedOn("invoke", "Function", fn),
  }),
  rule(Services.method.drain, "operator", {
    audit: ({ node, undo, onlyLook }) =>
      onlyLook ? undefined : deedOn(undo ? "undo drain" : "drain", "Node", { name: node }),
  }),
  rule(Secrets.method.rotate, "operator", {
    needs: inItsNamespace("operator"),
    audit: (secret) => deedOn("rotate", "Secret", secret),
  }),
  rule(Repositories.method.sync, "operator", {
    needs: (request, world) =>
      request.approve ? toSteer(world, request) : inItsNamespace("operator")(request),
    audit: (request) =>
      deedOn(request.approve ? "approve" : "sync", "Repository", request, request.approve),
  }),
  rule(Repositories.method.planRef, "operator", {
    needs: (request, world) => toSteer(world, request),
    audit: (request) => deedOn("plan", "Repository", request, request.ref),
  }),
];

const ADMINISTERING: Entry[] = [
  rule(Cluster.method.invite, "admin", {
    audit: ({ node, roles }) => deed("invite", [], node || roles.join()),
  }),
  ...Object.values(Voters.method).map((method) =>
    rule(method, "admin", {
      audit: ({ node, dryRun }) =>
        dryRun ? undefined : deedOn(method.localName, "Node", { name: node }),
    }),
  ),
  ...(["pull", "push", "unlock", "forget"] as const).map((action) =>
    rule(TofuStates.method[action] as typeof TofuStates.method.pull, "admin", {
      isLarge: action === "push",
      needs: inItsNamespace("admin"),
      audit: (state) => deedOnState(action, state),
    }),
  ),
  rule(Secrets.method.rekey, "admin", { audit: () => deed("rekey") }),
  rule(Authorities.method.rotate, "admin", { audit: () => deed("rotate ca") }),
  rule(Authorities.method.retire, "admin", { audit: () => deed("retire ca") }),
  rule(Backups.method.export, "admin", { audit: () => ({ ...deed("backup"), isUrgent: true }) }),
  rule(Backups.method.stage, "admin", LARGE),
  rule(Backups.method.restore, "admin", { ...LARGE, audit: () => deed("restore") }),
  rule(Users.method.certify, "admin", {
    audit: ({ user }) => deedOn("certify", "User", { name: user }),
    auditResult: ({ id }) => ({ detail: id }),
  }),
];

const OF_ACCOUNTS: Entry[] = [
  rule(Users.method.whoAmI, "accounts"),
  rule(Users.method.renew, "accounts"),
  rule(Users.method.listCredentials, "accounts", { needs: ownOrAdministered }),
  rule(Users.method.createToken, "accounts", {
    // So a program's token is the only one that it has.
    needs: (request, world, caller) =>
      caller.via === "token"
        ? [{ role: "admin", namespace: CLUSTER }]
        : ownOrAdministered(request, world, caller),
    audit: ({ note }) => deed("create token", [], note),
    auditResult: ({ id, user = "" }) => deedOn("create token", "User", { name: user }, id),
  }),
  rule(Users.method.revoke, "accounts", {
    needs: ownOrAdministered,
    audit: ({ user, id }) => deedOn("revoke", "User", { name: user }, id),
  }),
  rule(Users.method.createSignInCode, "accounts", {
    audit: () => deed("open dashboard"),
    auditResult: ({ id, user = "" }) => deedOn("open dashboard", "User", { name: user }, id),
  }),
  ["DELETE /ui/session", { audience: "accounts" }],
  rule(Health.method.watch, "accounts", { worksUnloaded: true }),
  rule(ServerReflection.method.serverReflectionInfo, "accounts"),
];

/** Each is about the caller's own node, whose name comes from its certificate alone. */
const OF_NODES: Entry[] = [
  ...[Agents, Delegations, NodeSecrets, NodeKeys, NodeNetworks, NodeServices]
    .flatMap(({ methods }) => methods)
    .map((method) => rule(method, "nodes")),
  rule(Agents.method.reportResult, "nodes", LARGE),
  rule(Agents.method.coordinate, "nodes", LARGE),
  rule(Agents.method.answer, "nodes", LARGE),
  rule(Agents.method.reportBeacons, "nodes", LARGE),
  rule(NodeServices.method.reportInstances, "nodes", LARGE),
  rule(NodeBuilds.method.finish, "nodes", LARGE),
  rule(Delegations.method.finish, "nodes", LARGE),
  rule(NodeNetworks.method.register, "nodes", {
    audit: ({ subnet }) => deed("register", [], subnet),
  }),
  ...[...Peers.methods, ...RootKeys.methods].map((method) => rule(method, "controlPeers", LARGE)),
  rule(Users.method.rescue, "controlPeers", {
    audit: () => deed("rescue"),
    auditResult: ({ id }) => ({ detail: id }),
  }),
  rule(Joining.method.join, "invited", { audit: (node) => deedOn("join", "Node", node) }),
];

/** A webhook's sender proves a secret of that webhook, which only its route can read. */
const PUBLIC: Entry[] = [
  rule(Health.method.check, "anyone"),
  rule(Users.method.describeLogin, "anyone"),
  ["GET /healthz", { audience: "anyone" }],
  // What it tells of the cluster it gets from RPCs, each of which passes the gate with the token.
  ["GET /api/v1/*", { audience: "anyone" }],
  ["GET /", { audience: "anyone" }],
  ["GET /ui/*", { audience: "anyone" }],
  ["POST /ui/session", { audience: "anyone" }],
  ["POST /hooks/repositories/:namespace/:name", { audience: "anyone" }],
  ["POST /hooks/events/:namespace/:name", { audience: "anyone" }],
];

/** By the path of an RPC, or the method and path of an HTTP route. Of two entries, the later holds. */
export const POLICY: ReadonlyMap<string, Rule> = new Map([
  ...READING,
  ...OPERATING,
  ...ADMINISTERING,
  ...OF_ACCOUNTS,
  ...OF_NODES,
  ...PUBLIC,
]);
