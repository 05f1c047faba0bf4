import {
  certificate,
  fields,
  interval,
  matching,
  oneOf,
  oneOrMany,
  text,
} from "../schema/fields.ts";
import { size, wholeNumber, type Schema } from "../schema/fields.ts";
import { BUS, type Linkage } from "./bus.ts";
import { defineKind, type SpecOf } from "./kind.ts";

/** A cluster has one Config, and it has this name. */
export const CONFIG_NAME = "default";

function morePorts(usual: number[]): Schema<number[]> {
  return oneOrMany(wholeNumber(1, 65_535))
    .default(usual)
    .describe("Besides the node's own. A node on a loopback address leaves them alone.");
}

export const Config = defineKind({
  name: "Config",
  scope: "global",
  summary: "Settings of the whole cluster. A change takes effect at once.",
  example: `
    apiVersion: v1alpha
    kind: Config
    metadata: { name: default }
    spec:
      daemon: { logLevel: debug }
      runs: { stepTimeout: 10m, keep: 50 }
  `,
  notes: [
    "A cluster may have one, named `default`, which binds every node. Without it, the " +
      "defaults hold.",
    "With an [event bus](../../bus.md), `bus/connected` and `bus/disconnected` are raised in `system`.",
  ],
  status: {
    bus: "Whether it `isConnected` and `since` when, with its `broker` or else the `reason`.",
  } satisfies Record<keyof ConfigStatus, string>,
  spec: fields({
    daemon: fields({
      logLevel: oneOf("debug", "info", "warn", "error")
        .default("info")
        .describe("The least that a daemon logs."),
    })
      .prefault({})
      .describe("Every node's daemon."),
    gossip: fields({
      probeInterval: interval(100)
        .optional()
        .describe("How often each node probes another. The default is 500ms."),
      suspicionMultiplier: wholeNumber(1, 100)
        .optional()
        .describe(
          "How many probe intervals a suspect has to answer, at the least. The default is 6.",
        ),
    })
      .prefault({})
      .describe("How nodes find out that one has died."),
    store: fields({
      compactEvery: interval(1000)
        .prefault("5m")
        .describe(
          "How often older history and unused files are dropped, if the store is not busy.",
        ),
      volume: fields({
        path: matching(/^\/[^\0]*$/, "an absolute path", "Write it like /mnt/tend.").describe(
          "A folder that every control peer has mounted at this path.",
        ),
        over: size().prefault("1Mi").describe("Smaller ones stay in the store."),
      })
        .optional()
        .describe("Keeps large files and artifacts out of the store, from now on."),
    })
      .prefault({})
      .describe("The store's upkeep."),
    runs: fields({
      stepTimeout: interval(1).prefault("1h").describe("The time limit of a step that sets none."),
      unreachableAfter: interval(1000)
        .prefault("1m")
        .describe("How long a run waits for a node that has gone quiet."),
      keep: wholeNumber(1, 1000).default(20).describe("Finished Runs kept for each TaskBook."),
      maxAge: interval(60_000).prefault("30d").describe("How long a finished Run is kept."),
    })
      .prefault({})
      .describe("The limits of runs, and how many are kept."),
    drift: fields({
      every: interval(100)
        .prefault("30s")
        .describe("How often a node reads all that it manages. Files are also watched."),
    })
      .prefault({})
      .describe("How drift is found."),
    ingress: fields({ ports: morePorts([80, 443]) })
      .prefault({})
      .describe("Where ingress nodes listen, once there is a Domain."),
    dns: fields({ ports: morePorts([53]) })
      .prefault({})
      .describe("Where DNS nodes listen, once there is a Domain or a Region's name."),
    events: fields({
      keep: wholeNumber(1, 100_000).default(1000).describe("Events kept in each namespace."),
      maxAge: interval(1000).prefault("7d").describe("How long an Event is kept."),
    })
      .prefault({})
      .describe("How many Events are kept."),
    audit: fields({
      keep: wholeNumber(1, 200_000).default(20_000).describe("Entries kept."),
      maxAge: interval(1000).prefault("365d").describe("How long an entry is kept."),
    })
      .prefault({})
      .describe("How much of the audit log the store keeps."),
    keys: fields({
      certificateLife: interval(5000)
        .prefault("90d")
        .describe("How long a node's certificates last. It renews them after a third of that."),
      gossipKeyLife: interval(5000)
        .prefault("30d")
        .describe("How often the gossip key is replaced. It also is when a node is removed."),
    })
      .prefault({})
      .describe("How often keys are renewed."),
    limits: fields({
      callsPerSecond: wholeNumber(5, 1_000_000)
        .default(1000)
        .describe("On average. Twice as many may come at once."),
      openCalls: wholeNumber(5, 100_000).default(1000).describe("Calls and streams under way."),
    })
      .prefault({})
      .describe("What each user, or each address without one, may ask of each control peer."),
    oidc: fields({
      issuer: matching(
        /^https:\/\/[^\s/?#@]+(?:\/[^\s?#]*)?$/,
        "an https URL",
        'Give the "issuer" of the provider\'s discovery document.',
      ).describe("The provider."),
      clientId: text().describe("The client that its ID tokens must be for."),
      claim: text().default("email").describe("The claim that is compared with a User's `oidc`."),
      ca: certificate().optional().describe("The provider's CA, if it is not a public one."),
    })
      .optional()
      .describe("An OpenID Connect provider, whose ID tokens are taken as bearer tokens."),
    bus: BUS.optional().describe("An AMQP 0-9-1 broker, which brings commands and takes notices."),
  }),
});

export type Settings = SpecOf<typeof Config>;

export interface ConfigStatus {
  bus?: Linkage;
}
