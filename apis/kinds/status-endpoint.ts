// Where the health of an Environment or a Resource is read.
import { because, certificate, fields, interval, listOf, parsedText } from "../schema/fields.ts";
import { text, textOr, wholeNumber, type Infer, type Schema } from "../schema/fields.ts";
import { objectName } from "./metadata.ts";

const MOST_ENDPOINTS = 10;
const LITERAL_HOST = /^\w+:\/\/[^/{]+(?:\/|$)/;

export type Health = "healthy" | "unhealthy" | "missing" | "unexpected" | "unknown";

export function isPollable(written: string): boolean {
  const url = URL.parse(written);
  if (!url || url.username || url.password) return false;
  return url.protocol === "tcp:" ? url.port !== "" : /^https?:$/.test(url.protocol);
}

function url(): Schema<string> {
  return parsedText(
    "a status endpoint",
    "Write it like https://host/health or tcp://host:5432, with no password in it.",
    (written) => (/\{[{%]/.test(written) || isPollable(written) ? written : undefined),
  );
}

const CONSUL = fields({
  service: text().describe("The name of a service in Consul's catalog."),
  address: url().default("http://127.0.0.1:8500").describe("An agent, as the leader reaches it."),
  tag: text().optional().describe("Only the instances with this tag."),
  datacenter: text().optional().describe("The default is the agent's."),
  passing: wholeNumber(1, 100_000)
    .default(1)
    .describe("How many instances must have no critical check."),
});

const ENDPOINT = fields({
  url: url().optional().describe("Healthy if it answers 2xx or, as `tcp://`, takes a connection."),
  consul: CONSUL.optional().describe("A service whose health is followed in Consul."),
  node: objectName().optional().describe("A node, which is healthy unless gossip has it gone."),
  secret: objectName()
    .optional()
    .describe("A Secret whose `token` is sent as a bearer token, as Consul's ACLs take it."),
  ca: certificate().optional().describe("The server's CA, if it is not a public one."),
  every: interval(100).prefault("10s").describe("How often it is polled."),
  timeout: interval(100).prefault("5s").describe("How long an answer may take."),
  failures: wholeNumber(1, 100).default(2).describe("How many polls in a row make it unhealthy."),
})
  .refine(
    (it) => [it.url, it.consul, it.node].filter((given) => given !== undefined).length === 1,
    because('it needs one of "url", "consul" and "node"', "Give just one."),
  )
  .refine(
    ({ secret, url: own, consul }) =>
      secret === undefined || LITERAL_HOST.test(own ?? consul?.address ?? ""),
    because("a token may not be sent to a host that a template names", "Write the host out.", [
      "secret",
    ]),
  );

export type StatusEndpoint = Infer<typeof ENDPOINT>;

const DEFAULTS = { every: 10_000, timeout: 5000, failures: 2 };

export function statusEndpoints(): Schema<StatusEndpoint[]> {
  const endpoint = textOr(ENDPOINT).transform((given, context): StatusEndpoint => {
    if (typeof given !== "string") return given;
    for (const issue of url().safeParse(given).error?.issues ?? []) context.addIssue({ ...issue });
    return { ...DEFAULTS, url: given };
  });
  return listOf(endpoint)
    .refine(
      ({ length }) => length <= MOST_ENDPOINTS,
      because("it has too many", `Give at most ${MOST_ENDPOINTS}.`),
    )
    .default([])
    .describe("Polled by the leader while it is up. Each is a URL or a map, with templates.");
}

export interface EndpointStatus {
  /** Its URL, `consul:SERVICE` or `node:NAME`. */
  endpoint: string;
  health: Health;
  reason?: string;
}
