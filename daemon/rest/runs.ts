// The reports and logs of runs.
import { compareText } from "../../apis/fleet.ts";
import { Objects } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { Runs } from "../../apis/generated/tend/v1alpha/runs_pb.ts";
import type * as wire from "../../apis/generated/tend/v1alpha/runs_pb.ts";
import { nodeReportFromMessage, problemFromMessage } from "../../apis/rpc/reports.ts";
import { flag } from "../../apis/schema/fields.ts";
import { logEntryFrom } from "../../client/logs.ts";
import { answer } from "./answers.ts";
import { endpoint, type Endpoint } from "./endpoint.ts";
import { gather } from "./gathering.ts";
import { commaList } from "./query.ts";

const RUN_PATH = "/namespaces/:namespace/runs/:name";
const STREAM_IT = 'Give "follow=true", which sends it piece by piece.';

export function runEndpoints(): Endpoint[] {
  const follow = flag().optional().describe("Send events until the run has ended.");
  return [
    endpoint({
      id: "getRunReport",
      path: `${RUN_PATH}/report`,
      topic: "Run",
      summary: "What a run has done on each node. An event has only the nodes that have changed.",
      query: { follow },
      json: {
        schema: answer("RunReport"),
        read: async ({ api, namespace, name }) => {
          const responses = api.stream(Runs.method.follow, { namespace, name, once: true });
          return reportOf({ name, namespace }, await gather(responses, STREAM_IT));
        },
      },
      events: {
        if: "follow",
        schema: answer("RunReport"),
        send: async ({ api, namespace, name }, stream) => {
          for await (const response of api.stream(Runs.method.follow, { namespace, name })) {
            await stream.send(reportOf({ name, namespace }, [response]));
          }
        },
      },
    }),
    endpoint({
      id: "getRunLogs",
      path: `${RUN_PATH}/logs`,
      topic: "Run",
      summary: "A run's steps and what they printed. An event has the next entries of one node.",
      query: {
        node: commaList("nodes", "n1,n2").optional().describe("The default is all of the run's."),
        follow,
      },
      json: {
        schema: answer("RunLogs"),
        read: async ({ api, namespace, name, query }) => {
          const responses = api.stream(Runs.method.logs, { namespace, name, nodes: query.node });
          return logsOf(await gather(responses, STREAM_IT));
        },
      },
      events: {
        if: "follow",
        schema: answer("RunLogs"),
        send: async ({ api, namespace, name, query }, stream) => {
          const request = { namespace, name, nodes: query.node, follow: true };
          // A run that has yet to start has nothing to send, but its stream must not seem dead.
          await api.call(Objects.method.get, { kind: "Run", namespace, name });
          stream.open();
          for await (const response of api.stream(Runs.method.logs, request)) {
            await stream.send(logsOf([response]));
          }
        },
      },
    }),
  ];
}

/** The last response says how the run stands as a whole. */
function reportOf(run: object, responses: wire.FollowResponse[]): object {
  const last = responses.at(-1);
  if (!last) return run;
  const { taskBook, status, problem, waitingFor, batches, revertedBy, next } = last;
  const nodes = responses
    .flatMap((response) => Object.entries(response.nodes))
    .sort(([a], [b]) => compareText(a, b))
    .map(([node, message]) => {
      const { currentStep, startedAt, endedAt } = message;
      const live = { currentStep: currentStep || undefined, startedAt, endedAt };
      return [node, { ...nodeReportFromMessage(message), ...live }] as const;
    });
  return {
    ...run,
    taskBook,
    status,
    problem: problem && problemFromMessage(problem),
    waitingFor,
    batches: batches && { all: batches.all, opened: batches.opened },
    revertedBy,
    next,
    nodes: Object.fromEntries(nodes),
  };
}

function logsOf(responses: wire.LogsResponse[]): object {
  return {
    items: responses.flatMap(({ node, entries }) =>
      entries.map((entry) => ({ node, ...logEntryFrom(entry) })),
    ),
    problems: responses.flatMap(({ node, problem }) =>
      problem ? [{ node, ...problemFromMessage(problem) }] : [],
    ),
  };
}
