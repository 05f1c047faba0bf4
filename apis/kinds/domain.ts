import { dnsName, isWithin } from "../dns-name.ts";
import { CONTROL_PEER_NAME } from "../identity.ts";
import { because, fields, oneOf } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";
import type { Condition } from "./task-book.ts";

export const BIASES = ["compute", "memory", "proximity"] as const;
export type Bias = (typeof BIASES)[number];

export const Domain = defineKind({
  name: "Domain",
  scope: "global",
  summary: "A DNS name, at which the Services of one namespace answer.",
  example: `
    apiVersion: v1alpha
    kind: Domain
    metadata: { name: shop }
    spec: { host: shop.example.com, namespace: default }
  `,
  notes: [
    "[Services](../../services.md) and [Zones and DNS](../../zones.md) explain it.",
    "Only administrators write it. Its namespace's users can read it by name, and no others can.",
  ],
  status: {
    conditions: "`Ready`, once the ingress and DNS nodes that are up answer for it.",
    services: "The Service at each path.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof DomainStatus, string>,
  spec: fields({
    host: dnsName()
      .refine(
        // With a certificate for this name, an ingress node would pass for a control peer.
        (host) => !isWithin(CONTROL_PEER_NAME, host),
        because("that name is tend's own", "Choose another."),
      )
      .describe("What clients ask for. No other Domain may have it."),
    namespace: objectName().describe("The only one whose Services may answer there."),
    bias: oneOf(...BIASES)
      .default("compute")
      .describe("Which Zone DNS favours: the cheapest by either cost, or the nearest."),
    tls: fields({
      secret: objectName().describe(
        "In its namespace. All ingress nodes get its `tls.crt` and `tls.key`, whatever its target.",
      ),
    })
      .optional()
      .describe("Its certificate. The default is one from the cluster's CA."),
  }),
});

export interface DomainStatus {
  observedGeneration: number;
  conditions: Condition[];
  services: Record<string, string>;
}
