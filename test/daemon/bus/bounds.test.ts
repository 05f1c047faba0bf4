import { expect, test } from "vitest";
import { Config } from "../../../apis/kinds/config.ts";
import { mapFromPlain } from "../../../apis/values/plain.ts";
import { forgetting, MEMORY } from "../../../daemon/bus/memory.ts";
import type { CommandRecord } from "../../../daemon/bus/records.ts";
import type { Table } from "../../../daemon/state/table.ts";
import { Tables } from "../../../daemon/state/tables.ts";

const NOW = Date.parse("2030-01-31T00:00:00Z");

function note(table: Table<CommandRecord>, id: string, ageMs: number, stage = "told") {
  const value = { receivedAt: new Date(NOW - ageMs).toISOString(), stage };
  table.load(id, { entry: { createRevision: 1, modRevision: 1 }, value });
}

test("a user who floods the memory of ids pushes out only their own oldest", () => {
  const tables = new Tables();
  note(tables.spentCommands, "calm/early", 1_000_000);
  for (let age = 0; age <= MEMORY.commands; age++) note(tables.spentCommands, `busy/${age}`, age);
  const oldest = [MEMORY.commands - 1, MEMORY.commands];
  expect(forgetting(tables, NOW)).toEqual(
    oldest.map((age) => tables.spentCommands.remove(`busy/${age}`)),
  );
});

test("old ids are forgotten, but not while their work goes on", () => {
  const tables = new Tables();
  const { openCommands, spentCommands } = tables;
  note(spentCommands, "a/young", MEMORY.maxAgeMs - 1);
  note(spentCommands, "a/old", MEMORY.maxAgeMs + 1);
  note(openCommands, "a/slow", MEMORY.maxAgeMs + 1);
  note(openCommands, "a/abandoned", MEMORY.maxAgeMs + 1, "begun");
  expect(forgetting(tables, NOW)).toEqual([
    spentCommands.remove("a/old"),
    openCommands.remove("a/abandoned"),
  ]);
});

test.each([
  { url: "amqp://tend:hunter2@mq.example.com" },
  { url: "amqp://mq.example.com?password=hunter2" },
  { url: "https://mq.example.com" },
  { url: [] },
  { queue: "amq.direct" },
  { deadLetterQueue: "tend.commands" },
])("a Config with %o is refused, without quoting a password", (more) => {
  const bus = { url: "amqps://mq.example.com/shop", secret: "bus", ...more };
  const { error } = Config.spec.safeParse(mapFromPlain({ bus }));
  expect(error?.issues).toHaveLength(1);
  expect(error?.issues[0]?.message).not.toContain("hunter2");
});
