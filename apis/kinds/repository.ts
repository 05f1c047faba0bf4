import { gitPath, gitRef, gitUrl } from "../schema/git.ts";
import type { ProblemData } from "../problem.ts";
import { because, duration, fields, flag, matching, oneOrMany } from "../schema/fields.ts";
import { defineKind, type SpecOf } from "./kind.ts";
import { objectName } from "./metadata.ts";
import type { Condition } from "./task-book.ts";

const SHORTEST_INTERVAL_MS = 100;
const PUBLIC_KEY =
  /^\s*(?:(?:ssh|ecdsa|sk)-[\w@.-]+ [\w+/=]+(?: [^\n]*)?|-----BEGIN PGP PUBLIC KEY BLOCK-----[^]+)\s*$/;

export const Repository = defineKind({
  name: "Repository",
  scope: "namespaced",
  summary: "A git repository whose manifests the cluster applies, or whose steps it includes.",
  example: `
    apiVersion: v1alpha
    kind: Repository
    metadata: { name: infra }
    spec:
      url: ssh://git@example.com/infra.git
      ref: main
      path: sites/shop
      prune: true
      secret: infra-deploy-key
  `,
  notes: [
    "A commit takes effect whole or not at all. If it cannot be fetched or is refused, the last " +
      "good one stays, nothing is deleted, and the status says why.",
    "It raises `git/synced`, `git/restored`, `git/rewritten`, `git/held`, `git/failed` and " +
      "`git/recovered`. Their `data` has `repository` and `commit`.",
  ],
  status: {
    conditions:
      "`Ready`, whose reason is `Synced`, `Suspended`, `NoCredentials`, `FetchFailed`, " +
      "`RefNotFound`, `Unsigned`, `Invalid`, `AwaitingApproval` or `IncludeFailed`.",
    commit: "The last good commit.",
    ref: "The ref at which it was found.",
    subject: "The first line of its message.",
    syncedAt: "When it took effect.",
    objects: "How many objects it holds.",
    heldCommit: "A later commit that has not taken effect.",
    prunes: "The first 50 of the objects that this would delete, while it awaits approval.",
    problems: "The first 20 things that are wrong, each with its file and line if it has one.",
    warnings: "The first 20 things that are probably mistakes.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof RepositoryStatus, string>,
  spec: fields({
    url: gitUrl().describe("Over SSH or HTTPS, or an absolute path on the control peers."),
    ref: gitRef().default("main").describe("The branch, tag or commit to follow."),
    path: gitPath().default(".").describe("The folder or file to read, as `apply -f` would."),
    every: duration()
      .refine((it) => it >= SHORTEST_INTERVAL_MS, because("it is too short", "Give 100ms or more."))
      .prefault("1m")
      .describe("How often to look for commits."),
    prune: flag().default(false).describe("Whether objects that have left git are deleted."),
    apply: flag().default(true).describe("If false, it holds no objects and only serves includes."),
    suspend: flag().default(false).describe("While true, nothing is fetched or put back."),
    secret: objectName()
      .optional()
      .describe(
        "A Secret with `sshKey` and `knownHosts`, or with `username`, `password` or `token`, and `ca`.",
      ),
    webhookSecret: objectName()
      .optional()
      .describe("A Secret whose `token` a webhook must prove. Without it there is no webhook."),
    signedBy: oneOrMany(
      matching(
        PUBLIC_KEY,
        "a public key",
        'Give a line like "ssh-ed25519 AAAA...", or what "gpg --export --armor" prints.',
      ),
    )
      .refine((keys) => keys.length > 0, because("it lists no keys", "Give one, or remove it."))
      .optional()
      .describe("SSH or GPG keys, one of which must have signed each commit that is used."),
    allow: fields({
      namespaces: oneOrMany(
        matching(/^(?:\*|[\w.-]{1,63})$/, "a namespace", 'Give its name, or "*" for all.'),
      )
        .default([])
        .describe("The other namespaces that it may write to, or `*`."),
      global: flag()
        .default(false)
        .describe("Whether it may write NodeGroups and other global kinds."),
      access: flag()
        .default(false)
        .describe("Whether it may write Users and RoleBindings, within that reach."),
    })
      .optional()
      .describe("Widens it beyond its own namespace. This cannot be set from git."),
  }),
});

export type RepositorySpec = SpecOf<typeof Repository>;

export interface RepositoryStatus {
  observedGeneration: number;
  conditions: Condition[];
  commit?: string;
  ref?: string;
  subject?: string;
  syncedAt?: string;
  objects?: number;
  heldCommit?: string;
  prunes?: string[];
  problems?: ProblemData[];
  warnings?: string[];
}
