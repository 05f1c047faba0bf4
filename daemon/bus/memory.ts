// How long the ids of commands are remembered.
import type { Tables } from "../state/tables.ts";
import type { Operation } from "../store/store.ts";

export const MEMORY = { commands: 10_000, maxAgeMs: 7 * 86_400_000 };

/** Whoever has most loses theirs first, so that nobody can push another's out. */
export function forgetting({ openCommands, spentCommands }: Tables, now: number): Operation[] {
  const oldest = new Date(now - MEMORY.maxAgeMs).toISOString();
  const spent = spentCommands
    .groupNames()
    .flatMap((user) =>
      spentCommands
        .inGroup(user)
        .sort((a, b) => Date.parse(b.value.receivedAt) - Date.parse(a.value.receivedAt))
        .map(({ id, value }, newer) => ({ id, newer, isOld: value.receivedAt < oldest })),
    )
    .sort((a, b) => Number(a.isOld) - Number(b.isOld) || a.newer - b.newer)
    .filter(({ isOld }, index) => isOld || index >= MEMORY.commands);
  // A leader died over these, and their messages never came again.
  const abandoned = openCommands
    .rows()
    .filter(({ value }) => value.stage === "begun" && value.receivedAt < oldest);
  return [
    ...spent.map(({ id }) => spentCommands.remove(id)),
    ...abandoned.map(({ id }) => openCommands.remove(id)),
  ];
}
