import { isIP } from "node:net";
import { DEFAULT_NAMESPACE } from "../object.ts";
import { because, decimal, fields, listOf, matching, parsedText } from "../schema/fields.ts";
import { wholeNumber, type Schema } from "../schema/fields.ts";
import { defineKind, type SpecOf } from "./kind.ts";
import { labels, objectName } from "./metadata.ts";
import type { Role } from "./node.ts";
import { TARGET } from "./target.ts";
import type { Condition } from "./task-book.ts";

const MOST_RANGES = 1000;

function clientRange(): Schema<string> {
  const remedy = "Write it like 192.0.2.0/24 or 2001:db8::/32.";
  return parsedText("a range of addresses", remedy, (range) => {
    const [, address = "", prefix] = /^([\da-f.:]+)\/(\d{1,3})$/i.exec(range) ?? [];
    const family = isIP(address);
    return family !== 0 && Number(prefix) <= (family === 4 ? 32 : 128) ? range : undefined;
  });
}

function cost(): Schema<number> {
  return decimal(0, 1_000_000).default(1);
}

export const Zone = defineKind({
  name: "Zone",
  scope: "global",
  summary: "The nodes at one provider's site. It keeps serving when it is cut off from the rest.",
  example: `
    apiVersion: v1alpha
    kind: Zone
    metadata: { name: fra, displayName: aws/eu-central-1a }
    spec:
      provider: aws
      region: eu
      target: { selector: site=fra }
      cost: { compute: 1.0, memory: 0.4 }
  `,
  notes: [
    "[Zones and DNS](../../zones.md) explains it.",
    "A node that several Zones target is in the first of them by name. Templates see `node.zone`.",
    "It raises `zone/provisioning` in `system`.",
  ],
  status: {
    conditions: "`Ready`, once the DNS nodes that are up know of it.",
    nodes: "The nodes that are in it.",
    roles: "How many of those have each role.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof ZoneStatus, string>,
  spec: fields({
    provider: matching(/^.{1,253}$/, "a provider's name", "Use one short line.")
      .optional()
      .describe("Whose site it is. It is only for people."),
    region: objectName().optional().describe("The Region that it is in."),
    target: TARGET.describe("Its nodes."),
    cost: fields({
      compute: cost().describe("What DNS goes by for a plain name."),
      memory: cost().describe("What DNS goes by for `mem.`."),
    })
      .prefault({})
      .describe("In any unit, as long as it is the same for all Zones."),
    ranges: listOf(clientRange())
      .refine(
        ({ length }) => length <= MOST_RANGES,
        because("it is too long", `Give at most ${MOST_RANGES}.`),
      )
      .default([])
      .describe("The addresses of the clients that it is nearest to."),
    provision: fields({
      taskBook: objectName().describe(
        "It is given `join_token` and `zone`, and must state its `mode`.",
      ),
      namespace: objectName().default(DEFAULT_NAMESPACE).describe("That of the TaskBook."),
      labels: labels()
        .default({})
        .describe("Of the new node, besides those that the Zone's selector asks for."),
      maxNodes: wholeNumber(1).default(10).describe("A Zone with so many nodes gets no more."),
    })
      .optional()
      .describe("How to bring up a new work node when a deploy finds no room."),
  }),
});

export type ZoneSpec = SpecOf<typeof Zone>;

export interface ZoneStatus {
  observedGeneration: number;
  conditions: Condition[];
  nodes: string[];
  roles: Record<Role, number>;
}
