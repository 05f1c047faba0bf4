// The beginning and the end of a deploy, as changes to a roster.
import { randomBytes } from "node:crypto";
import { describeSplit, isSameSplit, versionsIn, type Weights } from "../../apis/traffic.ts";
import type { EventSpec } from "../objects/events.ts";
import { splitId, type ObjectRecord } from "../state/records.ts";
import type { Deploy, RosterRecord } from "./records.ts";

const PAST_DEPLOYS_KEPT = 5;

export function blankRoster({ metadata: { uuid } }: ObjectRecord): RosterRecord {
  return { uuid, traffic: {}, instances: [], formerNodes: [], pastDeploys: [] };
}

export function withDeploy(
  roster: RosterRecord,
  to: Weights,
  terms: Partial<Pick<Deploy, "id" | "by" | "steps" | "watch" | "isAttended">> = {},
): RosterRecord & { deploy: Deploy } {
  const deploy: Deploy = {
    id: randomBytes(4).toString("hex"),
    startedAt: new Date().toISOString(),
    from: roster.traffic,
    to,
    steps: [to],
    message: "starting",
    ...terms,
  };
  return { ...roster, deploy };
}

/** Publishes and unlocks. */
export function succeeded(roster: RosterRecord, deploy: Deploy): RosterRecord {
  const { from, to } = deploy;
  const isMove = !isSameSplit(from, to) && versionsIn(from).length > 0;
  const published = { ...roster, traffic: to, previous: isMove ? from : roster.previous };
  return ended(published, deploy, "succeeded", `serving ${describeSplit(to)}`);
}

/** Unlocks, and leaves traffic as it was before the first step. */
export function failed(roster: RosterRecord, deploy: Deploy, reason: string): RosterRecord {
  return ended({ ...roster, traffic: deploy.from }, deploy, "failed", reason);
}

function ended(
  roster: RosterRecord,
  { id, by, startedAt, to }: Deploy,
  phase: "succeeded" | "failed",
  message: string,
): RosterRecord {
  const pastDeploys = [{ id, by, startedAt, to, phase, message }, ...roster.pastDeploys];
  return { ...roster, deploy: undefined, pastDeploys: pastDeploys.slice(0, PAST_DEPLOYS_KEPT) };
}

/** The Events that go with the write of a roster. */
export function newsOfDeploys(
  id: string,
  before: RosterRecord | undefined,
  { deploy, pastDeploys }: RosterRecord,
): EventSpec[] {
  const { name: service } = splitId(id);
  const endings = pastDeploys
    .filter((it) => !before?.pastDeploys.some((known) => known.id === it.id))
    .map(({ id, to, phase, message }) => ({
      type: `deploy/${phase}`,
      summary:
        phase === "failed"
          ? `${service} did not move to ${describeSplit(to)}: ${message}`
          : `${service} is ${message}`,
      data: { service, deploy: id, to },
    }));
  if (!deploy || deploy.id === before?.deploy?.id) return endings;
  const summary = `${service} is moving to ${describeSplit(deploy.to)}`;
  const data = { service, deploy: deploy.id, to: deploy.to, by: deploy.by };
  return [...endings, { type: "deploy/started", summary, data }];
}
