import { joinHostPort } from "../address.ts";
import { fields, flag, matching, oneOf, oneOrMany, wholeNumber } from "../schema/fields.ts";
import type { Plain } from "../values/plain.ts";
import { defineKind } from "./kind.ts";

export const ROLES = ["control", "work", "ingress", "dns"] as const;
export type Role = (typeof ROLES)[number];

const host = matching(
  /^(?=.{1,253}$)(?:[A-Za-z0-9][A-Za-z0-9.-]*|[\da-fA-F]*:[\da-fA-F.]*:[\da-fA-F:.]*)$/,
  "a host name or an IP address",
  "Give it without a port or brackets.",
);
/** A node's other ports follow its first. */
export const HIGHEST_FIRST_PORT = 65_526;
export const PORT_OFFSETS = { http: 3, ingress: 4, dns: 5, hop: 6 } as const;
/** With this label, DNS gives that address for a node instead of its own. */
export const PUBLIC_ADDRESS_LABEL = "tend/public-address";
const firstPort = wholeNumber(1, HIGHEST_FIRST_PORT);

export const Node = defineKind({
  name: "Node",
  scope: "global",
  summary: "A host that has joined. Operators set its labels; tend sets its spec.",
  example: `
    apiVersion: v1alpha
    kind: Node
    metadata:
      name: n1
      labels: { role: web }
  `,
  notes: [
    "It is made by `tend init` or `tend join`. Set its labels with `tend label`, or apply a " +
      "Node that has no spec.",
    "`work`, `ingress` and `dns` are the roles that [Services](../../services.md) need. Its status " +
      "appears when its daemon first runs.",
  ],
  status: {
    health: "`alive`, `suspect`, `dead` or `left`.",
    leader: "Whether it runs the controllers.",
    address: "Where other nodes reach it.",
    endpoints:
      "The `host:port` at which operators reach its `gossip` and, by its roles, its `api`, `ingress` and `dns`, and the URL of its `http`.",
    zone: "The Zone that it is in.",
    drained: "Whether `tend drain` keeps instances off it.",
    parts: "Whether its `agent` and its `store` are well.",
    version: "The version of tend that it runs.",
    certificateExpiresAt: "When it is shut out, unless it has renewed by then.",
    facts: "The facts of its last start.",
  } satisfies Record<keyof NodeStatus, string>,
  spec: fields({
    roles: oneOrMany(oneOf(...ROLES))
      .default([])
      .describe("What it does for the cluster. Every node runs TaskBooks."),
    address: host.default("").describe("Where other nodes reach it."),
    port: firstPort
      .default(0)
      .describe("Gossip (UDP) and the API (TCP). [Six more](../../cluster.md#ports) follow it."),
    plainHttp: flag()
      .optional()
      .describe("Whether it serves HTTP without TLS, as in a dev cluster."),
    forwardedFrom: fields({
      address: host.describe("The address that operators call."),
      port: firstPort.describe("The port that leads to its `port`. Its others follow in order."),
    })
      .optional()
      .describe("Where operators reach it, if not at `address`, as in an isolated dev cluster."),
  }),
});

/** Where a node is reached. */
export interface Place {
  address: string;
  port: number;
}

/** The `host:port` at which operators reach a node. */
export function outerEndpoint(node: Place & { forwardedFrom?: Place }, offset = 0): string {
  const { address, port } = node.forwardedFrom ?? node;
  return joinHostPort(address, port + offset);
}

/** The URL at which operators reach a control peer's HTTP port. */
export function httpUrl(node: Place & { forwardedFrom?: Place; plainHttp?: boolean }): string {
  return `${node.plainHttp ? "http" : "https"}://${outerEndpoint(node, PORT_OFFSETS.http)}`;
}

export interface NodeStatus {
  health: "alive" | "suspect" | "dead" | "left";
  /** Whether it runs the controllers. */
  leader: boolean;
  address: string;
  endpoints: { api?: string; http?: string; ingress?: string; dns?: string; gossip: string };
  zone?: string;
  drained?: boolean;
  /** Whether each part of its daemon is well. */
  parts: Record<string, boolean>;
  version?: string;
  certificateExpiresAt?: string;
  facts: Record<string, Plain>;
}
