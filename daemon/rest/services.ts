import { Services } from "../../apis/generated/tend/v1alpha/services_pb.ts";
import { answer, inFull } from "./answers.ts";
import { endpoint, type Endpoint } from "./endpoint.ts";

export function serviceEndpoints(): Endpoint[] {
  const { countRequests } = Services.method;
  return [
    endpoint({
      id: "countServiceRequests",
      path: "/namespaces/:namespace/services/:name/requests",
      topic: "Service",
      summary: "How many requests each version has had in the last quarter of an hour.",
      json: {
        schema: answer("RequestCounts"),
        read: async ({ api, namespace, name }) =>
          inFull(countRequests.output, await api.call(countRequests, { namespace, name })),
      },
    }),
  ];
}
