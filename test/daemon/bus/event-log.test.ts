import { expect, test } from "vitest";
import { awaitedByBus, copyEvents, ledgerIn } from "../../../daemon/bus/event-log.ts";
import { Batch, OUTBOX_LIMITS } from "../../../daemon/bus/outbox.ts";
import { CONFIG_ID } from "../../../daemon/bus/status.ts";
import { editOf } from "../../../daemon/objects/edits.ts";
import { ONLY } from "../../../daemon/state/cache.ts";
import type { State } from "../../../daemon/state/state.ts";
import type { Table } from "../../../daemon/state/table.ts";
import { Tables } from "../../../daemon/state/tables.ts";
import { World } from "../../../daemon/state/world.ts";
import { object } from "../../support/manifests.ts";

/** The tables of a leader that looks at them only when it is told to. */
class Log extends Tables {
  revision = 0;

  get state() {
    return { cache: this, world: World.of(this.objects) } as unknown as State;
  }

  store<Value>(table: Table<Value>, id: string, value: Value) {
    const modRevision = ++this.revision;
    const createRevision = table.row(id)?.createRevision ?? modRevision;
    table.load(id, { entry: { createRevision, modRevision }, value });
  }

  choose(...events: string[]) {
    const bus = { url: "amqp://mq.example.com", secret: "bus", events };
    this.store(this.objects, CONFIG_ID, editOf(object("Config", "default", { bus })).record);
  }

  raise(...types: string[]) {
    for (const type of types) {
      const name = `e${this.revision}`;
      const event = object("Event", name, { type }, { namespace: "default" });
      this.store(this.objects, `Event/default/${name}`, editOf(event).record);
    }
  }

  /** The CloudEvents of one round. */
  copy() {
    const { state } = this;
    const batch = new Batch(state.cache, "test", ledgerIn(state.cache).number);
    this.store(this.ledger, ONLY, { ...copyEvents(state, batch), number: batch.number });
    return batch.operations.map((it) => JSON.parse(JSON.parse(String(Object(it).value)).text));
  }
}

const typesOf = (notices: { type: string }[]) => notices.map(({ type }) => type).join(" ");

test("an Event goes by the globs that held when it was raised", () => {
  const log = new Log();
  log.raise("a/before");
  log.choose("a/*");
  log.raise("a/one", "b/one");
  expect(typesOf(log.copy())).toBe("tend.event.a.one");
  log.raise("a/two", "b/two");
  log.choose("b/*");
  log.raise("a/three", "b/three");
  expect(log.objects.rows("Event/").filter(awaitedByBus(log.state))).toHaveLength(2);
  expect(typesOf(log.copy())).toBe("tend.event.a.two tend.event.b.three");
  expect(log.copy()).toEqual([]);
});

test("a flood is copied in rounds that each fit a transaction", () => {
  const log = new Log();
  log.choose("*");
  log.raise(...Array<string>(250).fill("flood"));
  const rounds = [log.copy(), log.copy(), log.copy(), log.copy()];
  expect(rounds.map(({ length }) => length)).toEqual([100, 100, 50, 0]);
  expect(new Set(rounds.flat().map(({ id }) => id)).size).toBe(250);
});

test("Events for which the outbox has no room are counted, and a notice tells of them", () => {
  const log = new Log();
  log.choose("*");
  log.store(log.outbox, "0", { id: "", type: "", text: "x".repeat(OUTBOX_LIMITS.characters) });
  log.raise("lost", "lost");
  expect(log.copy()).toEqual([]);
  expect(log.objects.rows("Event/").filter(awaitedByBus(log.state))).toEqual([]);
  log.outbox.load("0", undefined);
  log.raise("kept");
  expect(log.copy()).toMatchObject([
    { type: "tend.bus.dropped", data: { events: 2 } },
    { type: "tend.event.kept" },
  ]);
  expect(log.copy()).toEqual([]);
});
