import { ipAddress, ipRange, overlap, spanOf } from "../ipv4.ts";
import { because, fields, flag, oneOf, oneOrMany, wholeNumber } from "../schema/fields.ts";
import type { Schema } from "../schema/fields.ts";
import { defineKind, type SpecOf } from "./kind.ts";
import { TARGET } from "./target.ts";
import type { Condition } from "./task-book.ts";

/** This host, loopback, link-local, and multicast with all that follows it. */
export const SPECIAL_RANGES = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3"];
/** It leaves a gateway and one workload. */
const LONGEST_PREFIX = 30;

function usableRange(): Schema<string> {
  return ipRange()
    .refine(
      (range) => !SPECIAL_RANGES.some((special) => overlap(special, range)),
      because("it holds addresses with a special meaning", "Use a part of 10.0.0.0/8."),
    )
    .refine(
      (range) => spanOf(range).prefix <= LONGEST_PREFIX,
      because("it is too small", `Use a prefix of at most ${LONGEST_PREFIX}.`),
    );
}

export const Network = defineKind({
  name: "Network",
  scope: "global",
  summary: "Joins the workloads of these nodes, and gives their services addresses and names.",
  example: `
    apiVersion: v1alpha
    kind: Network
    metadata: { name: apps }
    spec:
      target: { all: true }
      cidr: 10.42.0.0/16
      subnetPrefix: 26
      serviceCidr: 10.30.0.0/16
      tunnel: wireguard
  `,
  notes: [
    "[Networks](../../networks.md) explains it.",
    "`cidr` and `serviceCidr` can be widened later. `subnetPrefix` and `tunnel` cannot be changed.",
    "It raises `network/instance/failed`, `network/instance/recovered` and `drift/repaired`.",
  ],
  status: {
    conditions: "`Ready`, once every node that can be reached has set it up.",
    nodes: "How many are `targeted` or registered, and of those `ready` and `failed`.",
    subnets: "Each node's subnet.",
    port: "The UDP port of its tunnel.",
    mtu: "The largest packet that it carries.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof NetworkStatus, string>,
  spec: fields({
    target: TARGET.describe("The nodes that are on it."),
    cidr: usableRange().describe("The range that the nodes' subnets are taken from."),
    subnetPrefix: wholeNumber(8, LONGEST_PREFIX)
      .default(26)
      .describe("The size of each node's subnet. 26 has room for 61 workloads."),
    serviceCidr: usableRange().describe("The range that services' addresses are taken from."),
    tunnel: oneOf("wireguard", "vxlan")
      .default("wireguard")
      .describe("How packets travel between nodes. `vxlan` is not encrypted."),
    port: wholeNumber(1, 65_535)
      .optional()
      .describe("The tunnel's UDP port. The default is the first from 7430 that no Network has."),
    mtu: wholeNumber(576, 65_000)
      .optional()
      .describe("The default is what the narrowest node's link leaves, counting on 1280 to 1500."),
    nameServers: oneOrMany(ipAddress())
      .optional()
      .describe("Where other names are looked up. The default is each node's own resolvers."),
    registration: flag()
      .default(true)
      .describe("Whether root on a node outside the `target` may join it by `POST /register`."),
  })
    .refine(
      ({ cidr, subnetPrefix }) => spanOf(cidr).prefix <= subnetPrefix,
      because("one subnet would be larger than the cidr", 'Raise "subnetPrefix".', ["cidr"]),
    )
    .refine(
      ({ cidr, serviceCidr }) => !overlap(cidr, serviceCidr),
      because("it overlaps the cidr", "Give services a range of their own.", ["serviceCidr"]),
    ),
});

export type NetworkSpec = SpecOf<typeof Network>;

export interface NetworkStatus {
  observedGeneration: number;
  conditions: Condition[];
  nodes: Record<"targeted" | "ready" | "failed", number>;
  port: number;
  mtu: number;
  subnets: Record<string, string>;
}
