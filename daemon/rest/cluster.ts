// The answers of `tend whoami`, `tend status` and `tend drift`.
import { compareText } from "../../apis/fleet.ts";
import { Cluster } from "../../apis/generated/tend/v1alpha/cluster_pb.ts";
import { Drift } from "../../apis/generated/tend/v1alpha/drift_pb.ts";
import { Runs } from "../../apis/generated/tend/v1alpha/runs_pb.ts";
import { Users } from "../../apis/generated/tend/v1alpha/users_pb.ts";
import { objectName } from "../../apis/kinds/metadata.ts";
import type { Restraints } from "../../apis/restraints.ts";
import { driftListing, nodeDriftFromMessage } from "../../apis/rpc/drift.ts";
import { statusFromMessage } from "../../apis/rpc/status.ts";
import { restraintsFrom } from "../../client/restraints.ts";
import { identityFrom } from "../../client/users.ts";
import type { Session } from "../api/local-calls.ts";
import { answer } from "./answers.ts";
import { endpoint, type Endpoint } from "./endpoint.ts";
import { gather } from "./gathering.ts";
import { commaList } from "./query.ts";

const topic = "Cluster";

export function clusterEndpoints(): Endpoint[] {
  return [
    endpoint({
      id: "whoAmI",
      path: "/whoami",
      topic,
      summary: "Who the cluster takes the caller for, and their roles.",
      json: {
        schema: answer("Identity"),
        read: async ({ api }) => identityFrom(await api.call(Users.method.whoAmI, {})),
      },
    }),
    endpoint({
      id: "getStatus",
      path: "/status",
      topic,
      summary: "The cluster as this peer sees it. It answers without a quorum too.",
      json: {
        schema: answer("Status"),
        read: async ({ api }) => ({
          ...statusFromMessage(await api.call(Cluster.method.status, {})),
          ...(await restraintsOf(api)),
        }),
      },
    }),
    endpoint({
      id: "listDrift",
      path: "/drift",
      topic,
      summary: "What is not as its TaskBook left it. Each node is asked to look.",
      query: {
        namespace: objectName().optional().describe("The default is all of them."),
        taskBook: objectName().optional().describe("The default is all of them."),
        node: commaList("nodes", "n1,n2").optional().describe("The default is all of them."),
      },
      json: {
        schema: answer("DriftListing"),
        read: async ({ api, query: { node: nodes, ...query } }) => {
          const responses = api.stream(Drift.method.list, { ...query, nodes });
          const answers = await gather(responses, 'Narrow it with "taskBook" or "node".');
          answers.sort((a, b) => compareText(a.node, b.node));
          return driftListing(answers.map((it) => [it.node, nodeDriftFromMessage(it)]));
        },
      },
    }),
  ];
}

export async function restraintsOf(api: Session): Promise<Restraints> {
  return restraintsFrom(await api.call(Runs.method.listRestraints, {}));
}
