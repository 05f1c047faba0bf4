// What an operator asks of a Service's traffic. Any peer takes the lock, and the leader does the rest.
import type { DeployRequest } from "../../apis/generated/tend/v1alpha/services_pb.ts";
import type { RollbackRequest } from "../../apis/generated/tend/v1alpha/services_pb.ts";
import { MOST_VERSIONS, Service, type ServiceStatus } from "../../apis/kinds/service.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import {
  describeSplit,
  isSameSplit,
  versionsIn,
  withShare,
  type Weights,
} from "../../apis/traffic.ts";
import { warningsOfHandEdits } from "../git/inventory.ts";
import { notFound } from "../objects/admission.ts";
import { raiseEvent } from "../objects/events.ts";
import { holdOf } from "../runs/hold.ts";
import { splitId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import type { Proposal } from "../state/writer.ts";
import { missingVersion } from "./admission.ts";
import { askedSplit, componentOf, findService } from "./catalog.ts";
import { blankRoster, failed, newsOfDeploys, withDeploy } from "./deploy-record.ts";
import { describeLock, remedyOfLock } from "./holds.ts";
import type { RosterRecord } from "./records.ts";

const ATTEND_MS = 2000;
const MOST_STEPS = 20;

export interface Progress {
  id: string;
  phase: string;
  message: string;
  traffic: Weights;
  warnings?: string[];
}

/** One request about one Service, as the objects are now. */
export class DeployDesk {
  private readonly state: State;
  private readonly world: World;
  private readonly id: string;
  private readonly service: ObjectRecord;
  private readonly roster: RosterRecord;

  constructor(state: State, world: World, id: string) {
    const service = requireService(world, id);
    const hold = holdOf(state.cache);
    if (hold) throw new Problem(hold);
    const stored = state.cache.rosters.get(id);
    this.state = state;
    this.world = world;
    this.id = id;
    this.service = service;
    this.roster = stored?.uuid === service.metadata.uuid ? stored : blankRoster(service);
  }

  deploy(request: DeployRequest, by: string): Proposal<Progress> {
    const { id, version, watchMs, attended: isAttended } = request;
    const { roster } = this;
    const percents = request.percents.length > 0 ? request.percents : [100];
    refuseOddSteps(percents);
    this.requireVersions([version]);
    this.refuseIfLocked();

    const others = versionsIn(roster.traffic).filter((it) => it !== version);
    const isAlone = others.length === 0;
    if (isAlone && versionsIn(roster.traffic).length > 0 && percents.at(-1) !== 100) {
      const reason = `no version but ${version} has traffic, so none could take the rest`;
      throw this.refusal(reason, "Deploy the other version with its share instead.");
    }
    if (others.length >= MOST_VERSIONS && percents.some((percent) => percent < 100)) {
      const reason = `${MOST_VERSIONS} versions have traffic already`;
      throw this.refusal(reason, "Give one of them --percent 0 first.");
    }
    const steps = (isAlone ? [100] : percents).map((it) => withShare(roster.traffic, version, it));
    const watch = watchMs > 0 && !isAlone ? { version, forMs: watchMs } : undefined;
    const terms = { id, by, steps, watch, isAttended };
    return this.proposal(withDeploy(roster, steps.at(-1) ?? {}, terms), id);
  }

  rollBack({ id, only, attended: isAttended }: RollbackRequest, by: string): Proposal<Progress> {
    const { deploy } = this.roster;
    if (only !== "" && deploy?.id !== only) return this.proposal(this.roster, only);
    const roster = deploy ? failed(this.roster, deploy, `${by} ended it`) : this.roster;
    const asked = askedSplit(this.world, this.service, roster.traffic);
    const isSpecAhead = !isSameSplit(asked, roster.traffic);
    if (deploy && (only !== "" || versionsIn(roster.traffic).length === 0)) {
      return this.proposal(roster, deploy.id);
    }

    // A spec that asks for what has failed would be tried again, so it is taken back too.
    const hasFailed = roster.pastDeploys[0]?.phase === "failed";
    const to = hasFailed || isSpecAhead ? roster.traffic : (roster.previous ?? {});
    if (versionsIn(to).length === 0) {
      throw this.refusal("it has had no other traffic to go back to", "Deploy a version instead.");
    }
    this.requireVersions(versionsIn(to));
    const proposal = this.proposal(
      withDeploy({ ...roster, asked }, to, { id, by, isAttended }),
      id,
    );
    if (hasFailed && !deploy && roster.previous) {
      const again = `Roll back again to go to ${describeSplit(roster.previous)}`;
      proposal.answer.warnings?.push(`the last deploy had failed, so no traffic moves. ${again}.`);
    }
    return proposal;
  }

  /** A change of the spec holds the lock from its write on, though the leader has yet to see it. */
  private refuseIfLocked(): void {
    const { roster } = this;
    const asked = askedSplit(this.world, this.service, roster.traffic);
    const isDue = ![roster.asked, roster.traffic].some((it) => isSameSplit(it, asked));
    const { deploy } = isDue && !roster.deploy ? withDeploy(roster, asked, { id: "" }) : roster;
    if (!deploy) return;
    const message = `${describeReference(referenceTo(this.service))} is locked: ${describeLock(deploy)}`;
    throw new Problem({ code: "Conflict", message, remedy: remedyOfLock(this.service.metadata) });
  }

  private requireVersions(versions: string[]): void {
    const missing = versions.find((version) => !componentOf(this.world, this.id, version));
    if (missing === undefined) return;
    const { message, remedy } = missingVersion(this.world, this.id, missing);
    throw this.refusal(message, remedy);
  }

  private refusal(reason: string, remedy: string): Problem {
    const message = `${describeReference(referenceTo(this.service))}: ${reason}`;
    return new Problem({ code: "Refused", message, remedy });
  }

  private proposal(roster: RosterRecord, deploy: string): Proposal<Progress> {
    const { cache } = this.state;
    const { id, service } = this;
    const editsSpec = roster.deploy && specIn(Service, service).traffic;
    const warnings = warningsOfHandEdits(editsSpec ? [service] : []);
    const answer = { ...progressIn(roster, deploy), warnings };
    if (roster === this.roster) return { operations: [], answer };
    const events = newsOfDeploys(id, this.roster, roster).map((event) =>
      raiseEvent(cache, splitId(id).namespace, event),
    );
    const operations = [cache.rosters.put(id, roster), ...events];
    return { guards: [cache.rosters.unchanged(id)], operations, answer };
  }
}

export function requireService(world: World, id: string): ObjectRecord {
  const service = findService(world, id);
  if (service) return service;
  const named = splitId(id);
  throw notFound({ kind: Service.name, ...named }, world.list(Service, named.namespace));
}

/** An end is told only once the status shows it, which is when ingress nodes have heard. */
export async function attend(
  state: State,
  id: string,
  seen: Pick<Progress, "id" | "message">,
  signal: AbortSignal,
): Promise<Progress> {
  const { rosters, attendances, statuses } = state.cache;
  await state.sync();
  const { deploy } = rosters.get(id) ?? {};
  if (deploy?.id === seen.id && deploy.isAttended) {
    const operations = [attendances.put(id, { deploy: seen.id })];
    await state.commit({ guards: [rosters.unchanged(id)], operations });
  }
  const shown = (): Progress | undefined => {
    const { deploys = [], traffic = {} } = (statuses.get(`${Service.name}/${id}`) ??
      {}) as Partial<ServiceStatus>;
    const found = deploys.find((it) => it.id === seen.id);
    return found && { id: found.id, phase: found.phase, message: found.message, traffic };
  };
  const hasNews = (): boolean => {
    const { phase = "running", message = seen.message } = shown() ?? {};
    return phase !== "running" || message !== seen.message;
  };
  await state.until(hasNews, ATTEND_MS, signal);
  const roster = rosters.get(id) ?? blankRoster(requireService(state.world, id));
  return shown() ?? { ...progressIn(roster, seen.id), phase: "running", message: seen.message };
}

function progressIn({ deploy, pastDeploys, traffic }: RosterRecord, id: string): Progress {
  if (deploy?.id === id) return { id, phase: "running", message: deploy.message, traffic };
  const past = pastDeploys.find((it) => it.id === id);
  if (past) return { id, phase: past.phase, message: past.message, traffic };
  const remedy = '"tend describe service" shows its latest deploys.';
  throw new Problem({ code: "NotFound", message: `there is no deploy "${id}"`, remedy });
}

function refuseOddSteps(percents: number[]): void {
  const isSound = percents.every((it, index) => it <= 100 && it > (percents[index - 1] ?? -1));
  if (isSound && percents.length <= MOST_STEPS) return;
  throw new Problem({
    code: "InvalidValue",
    message: `the steps ${percents.slice(0, MOST_STEPS).join()} are not rising percentages`,
    remedy: `Give up to ${MOST_STEPS}, like 10,50,100.`,
  });
}
