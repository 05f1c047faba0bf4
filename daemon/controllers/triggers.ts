import { Event } from "../../apis/kinds/event.ts";
import { Trigger } from "../../apis/kinds/trigger.ts";
import { referenceTo, SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { describeProblem } from "../../apis/problem.ts";
import type { Judgement } from "../../engine/sifting.ts";
import type { Sighting } from "../automation/records.ts";
import { comparePositions, eventsAfter, mayMatch, positionOf } from "../automation/sightings.ts";
import { sightingOf, type Position } from "../automation/sightings.ts";
import { TriggerRound } from "../automation/trigger-round.ts";
import { onTaskBooks } from "../automation/work.ts";
import { HOLD } from "../runs/hold.ts";
import { referenceOf, type ObjectRecord } from "../state/records.ts";
import type { Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

const EVENTS_AT_ONCE = 200;

/** Matches Events against Triggers, and fires those. Keys are the Triggers' ids. */
export function triggersController(leadership: Leadership): Controller {
  const { state, peer } = leadership;
  const { cache } = state;
  const { objects, statuses, pauses, cursors } = cache;
  const keys = (): string[] => objects.rows(`${Trigger.name}/`).map(({ id }) => id);
  /** Events that changed nothing are not worth a write, as the next leader passes them over too. */
  const passed = new Map<string, Position>();

  /** A Trigger acts on no Event that is older than its spec. */
  function positionIn({ id, value, createRevision, editRevision }: Row<ObjectRecord>): Position {
    const cursor = cursors.get(id);
    const { generation } = value.metadata;
    const start = { revision: generation === 1 ? createRevision : editRevision, id: "" };
    const known = [cursor, passed.get(id), cursor?.generation === generation ? undefined : start];
    return (
      known.filter((it) => it !== undefined).sort((a, b) => comparePositions(b, a))[0] ?? start
    );
  }

  async function judge({ body }: ObjectRecord, sightings: Sighting[]): Promise<Judgement[]> {
    const { when, by } = specIn(Trigger, { body });
    if (sightings.length === 0 || (when === undefined && by === undefined)) {
      return sightings.map(({ node = "" }) => ({ group: node }));
    }
    return peer.sifter.judge({ trigger: body, events: sightings.map(({ event }) => event) });
  }

  async function reconcile(row: Row<ObjectRecord>): Promise<number | undefined> {
    const { id, value: trigger } = row;
    const guards = [objects.unchanged(id), statuses.unchanged(id), cursors.unchanged(id)];
    let position = positionIn(row);
    const unseen = eventsAfter(cache, trigger, position);
    const heard = unseen
      .slice(0, EVENTS_AT_ONCE)
      .map((event) => ({ event, sighting: sightingOf(cache, event.value) }));
    const judgements = await judge(
      trigger,
      heard.map(({ sighting }) => sighting),
    );

    guards.push(pauses.unchanged(id));
    const now = Date.now();
    const round = new TriggerRound(state, trigger, now);
    let done = 0;
    for (const { event, sighting } of heard) {
      if (round.isFull) break;
      const { group, problem } = judgements[done++] ?? {};
      const { createdAt, name } = event.value.metadata;
      if (problem) round.complain(`on the Event ${name}: ${describeProblem(problem)}`);
      if (group !== undefined) round.hear(sighting, group, Math.min(Date.parse(createdAt), now));
      position = positionOf(event);
    }
    const wakeAt = done < unseen.length ? now : round.passTime();

    const { status } = round;
    const operations = await round.operations();
    if (operations.length > 0 || JSON.stringify(status) !== JSON.stringify(statuses.get(id))) {
      const { revision, id: event } = position;
      const cursor = { generation: trigger.metadata.generation, revision, id: event };
      operations.push(statuses.put(id, status), cursors.put(id, cursor));
      await leadership.write(guards, operations);
    }
    passed.set(id, position);
    return wakeAt === Infinity ? undefined : Math.max(0, wakeAt - Date.now());
  }

  return {
    name: "triggers",
    keys,
    watch: (enqueue) => {
      const onChange = (id: string): void => {
        const { kind } = referenceOf(id);
        const event = kind === Event.name ? objects.row(id) : undefined;
        if (id === HOLD) keys().forEach(enqueue);
        if (kind === Trigger.name) enqueue(id);
        if (!event) return;
        const { namespace } = referenceTo(event.value);
        const triggers =
          namespace === SYSTEM_NAMESPACE
            ? objects.rows(`${Trigger.name}/`)
            : objects.inGroup(`${Trigger.name}/${namespace}`);
        for (const it of triggers) if (mayMatch(cache, it.value, event)) enqueue(it.id);
      };
      return [
        objects.subscribe(onChange),
        pauses.subscribe(onChange),
        onTaskBooks(cache, Trigger, enqueue),
      ];
    },
    reconcile: async (id) => {
      const row = objects.row(id);
      if (!row) passed.delete(id);
      return row && reconcile(row);
    },
  };
}
