// Objects as the REST API gives them. A spec is as it was written, without its defaults.
import type { CronJobStatus } from "../../apis/kinds/cron-job.ts";
import type { EnvironmentStatus } from "../../apis/kinds/environment.ts";
import type { NodeStatus } from "../../apis/kinds/node.ts";
import type { RepositoryStatus } from "../../apis/kinds/repository.ts";
import type { ResourceStatus } from "../../apis/kinds/resource.ts";
import type { RunStatus } from "../../apis/kinds/run.ts";
import type { ServiceStatus } from "../../apis/kinds/service.ts";
import type { Condition, TaskBookStatus } from "../../apis/kinds/task-book.ts";
import type { ZoneStatus } from "../../apis/kinds/zone.ts";
import type { Metadata } from "../../apis/object.ts";

export interface Stored<Spec = object, Status = { conditions: Condition[] }> {
  kind: string;
  metadata: Partial<Metadata> & { name: string };
  spec?: Partial<Spec>;
  status?: Partial<Status>;
}

/** YAML makes numbers of some names. */
export type Word = string | number;
export type OneOrMany<Item> = Item | Item[] | null;
export type Dependency = Word | { external: Word; description?: string };

interface Described {
  description: string;
  tags: OneOrMany<Word>;
}

/** By the plural that names each kind in a path. */
export interface Kinds {
  namespaces: Stored;
  nodes: Stored<{ roles: OneOrMany<string>; address: string }, NodeStatus>;
  zones: Stored<{ provider: string; region: string }, ZoneStatus>;
  taskbooks: Stored<{ mode: string; drift: string; prune: string }, TaskBookStatus>;
  repositories: Stored<{ url: string }, RepositoryStatus>;
  runs: Stored<{ taskBook: Word; reason: string; startedBy: string; cronJob: Word }, RunStatus>;
  events: Stored<{ type: string; summary: string; node: Word; data: unknown }>;
  cronjobs: Stored<
    { schedule: string; timeZone: string; taskBooks: OneOrMany<Word>; function: Word },
    CronJobStatus
  >;
  services: Stored<{ domain: Word; path: string; network: Word }, ServiceStatus>;
  environments: Stored<Described, EnvironmentStatus>;
  resources: Stored<
    Described & { environment: Word; dependsOn: OneOrMany<Dependency> },
    ResourceStatus
  >;
}

/** An object's place. The namespace is empty for a global kind. */
export interface Address {
  namespace: string;
  name: string;
}

export function pluralOf(kind: string): string {
  return `${kind.toLowerCase().replace(/y$/, "ie")}s`;
}

/** The same in the REST API and in the dashboard. */
export function pathOf(plural: string, { namespace, name }: Partial<Address> = {}): string {
  const segments = [
    ...(namespace ? ["namespaces", namespace] : []),
    plural,
    ...(name ? [name] : []),
  ];
  return `/${segments.map(encodeURIComponent).join("/")}`;
}

export function pathTo({ kind, metadata }: Pick<Stored, "kind" | "metadata">): string {
  return pathOf(pluralOf(kind), metadata);
}

export function listOf<Item>(given: OneOrMany<Item> | undefined): Item[] {
  if (given === undefined || given === null) return [];
  return Array.isArray(given) ? given : [given];
}

/** Puts n2 before n10. */
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

export function byName(a: Pick<Stored, "metadata">, b: Pick<Stored, "metadata">): number {
  return compareNames(a.metadata.name, b.metadata.name);
}

export function newestFirst(a: Pick<Stored, "metadata">, b: Pick<Stored, "metadata">): number {
  const [one = "", other = ""] = [a.metadata.createdAt, b.metadata.createdAt];
  return one === other ? 0 : one < other ? 1 : -1;
}
