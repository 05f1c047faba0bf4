// Copies the chosen Events to the outbox, where retention cannot take them while the broker is away.
import { randomUUID } from "node:crypto";
import { typeMatcher } from "../../apis/events.ts";
import { Event } from "../../apis/kinds/event.ts";
import { isMap, textOf } from "../../apis/values/value.ts";
import { comparePositions, positionOf } from "../automation/sightings.ts";
import { ONLY, type Cache } from "../state/cache.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import { newsOfEvent } from "./notices.ts";
import type { Batch } from "./outbox.ts";
import type { CommandRecord, LedgerRecord } from "./records.ts";
import { CONFIG_ID } from "./status.ts";
import { WORK_FIELDS } from "./work.ts";

const BLANK: LedgerRecord = { revision: 0, id: "", globs: [], number: 0, dropped: 0 };

export function ledgerIn({ ledger }: Cache): LedgerRecord {
  return ledger.get(ONLY) ?? BLANK;
}

/** Tells the Events that have yet to be copied. Those older than an edit go by the globs before it. */
export function awaitedByBus(state: State): (event: Row<ObjectRecord>) => boolean {
  const ledger = ledgerIn(state.cache);
  const { globs, since } = choiceIn(state);
  if (globs.length + ledger.globs.length === 0) return () => false;
  const [wasChosen, isChosen] = [typeMatcher(ledger.globs), typeMatcher(globs)];
  return (event) =>
    comparePositions(positionOf(event), ledger) > 0 &&
    (event.createRevision < since ? wasChosen : isChosen)(specIn(Event, event.value).type);
}

/** Returns the ledger as it is after the batch. */
export function copyEvents(state: State, batch: Batch): LedgerRecord {
  const { cache } = state;
  const { globs, since } = choiceIn(state);
  const ledger = { ...ledgerIn(cache) };
  if (ledger.dropped > 0 && batch.hasRoomInOutbox) {
    batch.tell({ id: randomUUID(), type: "bus.dropped", data: { events: ledger.dropped } });
    ledger.dropped = 0;
  }
  if (globs.length + ledger.globs.length === 0) return ledger;

  const causeOf = causes(cache);
  const events = cache.objects
    .rows(`${Event.name}/`)
    .filter(awaitedByBus(state))
    .sort((a, b) => comparePositions(positionOf(a), positionOf(b)));
  for (const event of events) {
    if (batch.isFull) return ledger;
    if (batch.hasRoomInOutbox) batch.tell(newsOfEvent(event.value, causeOf(event.value)));
    else ledger.dropped += 1;
    Object.assign(ledger, positionOf(event));
  }
  if (globs.join() === ledger.globs.join()) return ledger;
  return { ...ledger, globs, ...(ledger.revision < since && { revision: since, id: "" }) };
}

function choiceIn({ cache, world }: State): { globs: string[]; since: number } {
  return {
    globs: world.settings.bus?.events ?? [],
    since: cache.objects.row(CONFIG_ID)?.editRevision ?? cache.revision,
  };
}

/** Finds the command whose work an Event's data names. */
function causes(cache: Cache): (event: ObjectRecord) => CommandRecord | undefined {
  let byWork: Map<string, CommandRecord> | undefined;
  const index = (): Map<string, CommandRecord> => {
    const rows = [...cache.spentCommands.rows(), ...cache.openCommands.rows()];
    return new Map(rows.map(({ value }) => [`${value.namespace}/${value.work}`, value]));
  };
  return (event) => {
    const { data } = specIn(Event, event);
    if (!isMap(data)) return undefined;
    return Object.values(WORK_FIELDS)
      .flatMap((field) => textOf(data.get(field)) ?? [])
      .map((work) => (byWork ??= index()).get(`${event.metadata.namespace ?? ""}/${work}`))
      .find(Boolean);
  };
}
