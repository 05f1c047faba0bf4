import { dnsName } from "../dns-name.ts";
import { fields } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import type { Condition } from "./task-book.ts";

export const Region = defineKind({
  name: "Region",
  scope: "global",
  summary: "Groups Zones across providers, under one DNS name.",
  example: `
    apiVersion: v1alpha
    kind: Region
    metadata: { name: eu }
    spec: { dnsName: eu.multi.example.net }
  `,
  notes: ["[Zones and DNS](../../zones.md) explains it."],
  status: {
    conditions: "`Ready`, once the DNS nodes that are up answer for it.",
    zones: "The Zones that are in it.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof RegionStatus, string>,
  spec: fields({
    dnsName: dnsName()
      .optional()
      .describe("Leads to its cheapest Zone. `mem.` and `prox.` before it choose otherwise."),
  }),
});

export interface RegionStatus {
  observedGeneration: number;
  conditions: Condition[];
  zones: string[];
}
