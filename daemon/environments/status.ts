// The statuses of an Environment and its Resources, and an Event for each change of health.
import {
  Environment,
  type EnvironmentStatus,
  type OperationStatus,
  type Stranger,
} from "../../apis/kinds/environment.ts";
import type { ResourceStatus } from "../../apis/kinds/resource.ts";
import { referenceTo } from "../../apis/object.ts";
import { decodeMap, encodeAsData } from "../../apis/values/codec.ts";
import { ready } from "../automation/work.ts";
import { someOf } from "../coordination/petition.ts";
import { raiseEvent, type EventSpec } from "../objects/events.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import type { Transaction } from "../store/store.ts";
import type { Expiry } from "./expiry.ts";
import type { Checkup } from "./health/checkup.ts";
import { gravestOf, Inventory, verdictsOf } from "./health/judging.ts";
import type { Verdict } from "./health/probes.ts";
import { layoutOf, type Member } from "./layout.ts";
import { listedOf, newsOfHealth, newsOfStrangers } from "./news.ts";
import { phaseOf, phaseOfEnvironment } from "./phases.ts";
import type { OperationRecord } from "./records.ts";
import type { Progress } from "./round.ts";

export interface Circumstances {
  checkup: Checkup;
  expiry: Expiry;
  /** Of the operation that is under way. */
  progress: Progress | undefined;
}

/** The Environment's comes last, so that whoever reads it finds the others as new. */
export function statusWrites(
  state: State,
  environment: ObjectRecord,
  circumstances: Circumstances,
): Transaction[] {
  const { cache, world } = state;
  const { namespace, name } = referenceTo(environment);
  const id = objectId(referenceTo(environment));
  const inventory = new Inventory(cache.discoveries.get(id));
  const resources = new Map(
    layoutOf(world, namespace)
      .membersOf(name)
      .map((member) => [member, statusOfResource(state, member, inventory, circumstances.checkup)]),
  );
  const status = statusOfEnvironment(state, environment, {
    ...circumstances,
    resources,
    strangers: inventory.strangers,
  });

  const write = (
    owner: string,
    next: Verdict,
    eventsOf: (before: Partial<EnvironmentStatus>) => EventSpec[],
  ): Transaction[] => {
    const before = cache.statuses.get(owner) ?? {};
    if (JSON.stringify(before) === JSON.stringify(next)) return [];
    const events = eventsOf(before).map((it) =>
      raiseEvent(cache, namespace, { ...it, labels: { environment: name } }),
    );
    const operations = [cache.statuses.put(owner, next), ...events];
    return [{ guards: [cache.objects.unchanged(owner)], operations }];
  };
  return [
    ...[...resources].flatMap(([member, own]) =>
      write(member.id, own, (before) =>
        newsOfHealth(before, own, { environment: name, resource: member.name }),
      ),
    ),
    ...write(id, status, (before) => [
      ...newsOfHealth(before, status, { environment: name }),
      ...newsOfStrangers(name, before.unexpected ?? [], status.unexpected ?? []),
    ]),
  ];
}

function statusOfResource(
  { cache }: State,
  member: Member,
  inventory: Inventory,
  checkup: Checkup,
): ResourceStatus {
  const provision = cache.provisions.get(member.id);
  const { since, run, outputs = "{}" } = provision ?? {};
  const phase = phaseOf(member, provision);
  const endpoints = checkup.endpoints.get(member.id);
  const { health, reason } = gravestOf([
    ...inventory.verdictsOn(member, checkup.namesOf(member), { phase, since }),
    ...verdictsOf(endpoints),
  ]);
  return {
    observedGeneration: member.record.metadata.generation,
    phase,
    health,
    reason: provision?.reason ?? reason,
    since,
    run,
    outputs: outputs === "{}" ? undefined : encodeAsData(decodeMap(outputs)),
    endpoints,
  };
}

interface Survey extends Circumstances {
  resources: Map<Member, ResourceStatus>;
  strangers: Stranger[];
}

function statusOfEnvironment(
  { cache, world }: State,
  environment: ObjectRecord,
  survey: Survey,
): EnvironmentStatus {
  const { checkup, expiry, progress, resources, strangers } = survey;
  const id = objectId(referenceTo(environment));
  const phase = phaseOfEnvironment(cache, world, environment);
  const [last, ...earlier] = cache.operations.get(id)?.recent ?? [];
  const operations = last ? [{ ...last, ...progress }, ...earlier].map(shownOf) : [];
  const all = [...resources.values()];
  const count = (word: string): number =>
    all.filter((it) => it.phase === word || it.health === word).length;
  const endpoints = checkup.endpoints.get(id) ?? [];
  const isUnwatched = endpoints.length < specIn(Environment, environment).statusEndpoints.length;
  const own: Verdict[] = isUnwatched ? [{ health: "unknown" }] : verdictsOf(endpoints);
  const unexpected = listedOf(
    strangers,
    (cache.statuses.get(id) as EnvironmentStatus | undefined)?.unexpected,
  );
  return {
    observedGeneration: environment.metadata.generation,
    conditions: [
      ready(
        phase.replace(/^./, (it) => it.toUpperCase()),
        operations[0]?.message ?? `it is ${phase}`,
      ),
    ],
    phase,
    ...(phase === "down" || phase === "destroying"
      ? { health: "unknown" }
      : healthOf(resources, own)),
    resources: {
      all: all.length,
      up: count("up"),
      failed: count("failed"),
      healthy: count("healthy"),
      unhealthy: count("unhealthy"),
      missing: count("missing"),
      unexpected: count("unexpected") + strangers.length,
    },
    unexpected: unexpected.length > 0 ? unexpected : undefined,
    entrypoints: checkup.entrypoints,
    warnings: checkup.warnings.length > 0 ? checkup.warnings : undefined,
    endpoints: endpoints.length > 0 ? endpoints : undefined,
    expiresAt: expiry.at === undefined ? undefined : new Date(expiry.at).toISOString(),
    hindrance: expiry.hindrance,
    discovery: cache.discoveries.get(id)?.ended,
    operations,
  };
}

/** A Resource that nothing checks has no say. */
function healthOf(resources: Map<Member, ResourceStatus>, own: Verdict[]): Verdict {
  const troubles = [...resources].flatMap(([{ name }, { phase, health }]) => {
    if (phase === "failed") return [`${name} has failed`];
    return health === "unhealthy" || health === "missing" ? [`${name} is ${health}`] : [];
  });
  if (troubles.length > 0) return { health: "unhealthy", reason: someOf(troubles) };
  const isChecked = (it: ResourceStatus): unknown =>
    it.endpoints ?? it.reason ?? it.health === "healthy";
  const checked = [...resources.values()].filter((it) => it.phase === "up" && isChecked(it));
  const { health, reason } = gravestOf([...own, ...checked]);
  return { health: health === "missing" ? "unhealthy" : health, reason };
}

function shownOf(operation: OperationRecord): OperationStatus {
  const { id, direction, by, startedAt, endedAt, phase, message, done, total } = operation;
  return { id, direction, by, startedAt, endedAt, phase, message, done, total };
}
