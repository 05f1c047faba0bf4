// Makes changes, or in a plan only expects them. Steps, prune, revert and repair all end here.
import { Problem } from "../../apis/problem.ts";
import type { Intent, Moving } from "../journal/journal.ts";
import type { UndoLog } from "../journal/undo-log.ts";
import type { Host } from "../module/host.ts";
import type { Preparation, ResourceKind } from "../module/resource.ts";
import { surrounded } from "../module/surroundings.ts";
import type { Catalog } from "../ownership/catalog.ts";
import type { Move } from "../ownership/model.ts";
import type { DiffWriter } from "./diff.ts";
import type { Forecast } from "./forecast.ts";

/** How a step's moves are announced and written. */
export interface Footing {
  intent: Moving;
  preparation?: Preparation;
}

export interface Stage {
  isPlan: boolean;
  catalog: Catalog;
  host: Host;
  forecast: Forecast;
  diffs: DiffWriter;
  /** Waits until the node may be disrupted. Returns whether time has passed. */
  makeWay(): Promise<boolean>;
  /** Makes the intent and its handlers durable. It must return before the host is touched. */
  announce(intent: Intent): void;
  /** Where steps may share their waits for the disk. */
  footingFor?(kind: ResourceKind, moves: Move[]): Promise<Footing>;
  /** Says that a resource is no longer as it was, whatever becomes of the rest. */
  onWritten?(move: Move): void;
  /** Inside a group with `validate`, where changes are noted before they are made. */
  undo?: UndoLog;
  /** Under `secret: true`. */
  isSecret?: boolean;
}

/** Returns their diff. Each move that could not be taken back gets its `obstacle`. */
export async function enact(moves: readonly Move[], stage: Stage): Promise<string> {
  const { catalog, host } = stage;
  const batches: { kind: ResourceKind; moves: Move[] }[] = [];
  const removed = new Set<string>();
  for (const move of moves) {
    const kind = catalog.kindOf(move.stakes[0]);
    const obstacle = kind.undo?.obstacle?.(move.change, removed);
    if (obstacle !== undefined && kind.isInert && stage.undo) throw lasting(move, obstacle);
    move.obstacle = obstacle;
    if (obstacle === undefined && move.change.after === null) removed.add(move.change.id);
    if (batches.at(-1)?.kind !== kind) batches.push({ kind, moves: [] });
    batches.at(-1)?.moves.push(move);
  }

  if (!stage.isPlan) await stage.makeWay();
  for (const batch of batches) {
    if (!stage.isPlan) await witnessed(batch.kind, batch.moves, stage);
    else {
      for (const move of batch.moves) {
        stage.forecast.expect(batch.kind, move.change, host);
        stage.onWritten?.(move);
      }
    }
  }
  return diffOf(moves, stage);
}

export function diffOf(
  moves: readonly Move[],
  { catalog, diffs, isSecret }: Pick<Stage, "catalog" | "diffs" | "isSecret">,
): Promise<string> {
  return diffs.write(
    moves.map(({ stakes, change }) => [change.id, catalog.kindOf(stakes[0]).view(change)] as const),
    isSecret,
  );
}

function witnessed(kind: ResourceKind, moves: Move[], stage: Stage): Promise<void> {
  const { host } = stage;
  if (!host.witness) return write(kind, moves, stage);
  const paths = new Set(moves.flatMap(({ change }) => kind.watched?.(change.id) ?? []));
  return host.witness([...paths], host, () => write(kind, moves, stage));
}

async function write(kind: ResourceKind, moves: Move[], stage: Stage): Promise<void> {
  const { catalog } = stage;
  const footing = await stage.footingFor?.(kind, moves);
  stage.announce(footing?.intent ?? { type: "moves", moves });
  const changes = moves.map(({ change }) => change);
  const [first] = moves;
  await kind.batch?.write(changes, hostFor(first, stage), first && catalog.optionsOf(first));

  for (const move of moves) {
    const { change, undoing } = move;
    const options = catalog.optionsOf(move);
    const host = hostFor(move, stage);
    if (kind.isInert) stage.undo?.push({ kind: kind.name, change, options });
    if (undoing === "exactly" && kind.undo?.restore) {
      await kind.undo.restore(
        { ...change, before: change.after, after: change.before },
        host,
        options,
      );
    } else if (!kind.batch) await (footing?.preparation ?? kind).write(change, host, options);
    stage.onWritten?.(move);
  }
}

/**
 * A write is a user's only if all of its claims are. Taking back is tend's own work, as the user
 * may be gone by then.
 */
function hostFor(move: Move | undefined, { host }: Stage): Host {
  const all = move?.stakes.map(({ surroundings }) => surroundings) ?? [];
  const isOneUsers = !move?.undoing && all.every((it) => it?.runAs === all[0]?.runAs);
  return surrounded(
    host,
    all.findLast((it) => isOneUsers || it?.runAs === undefined),
  );
}

function lasting({ change }: Move, obstacle: string): Problem {
  return new Problem({
    code: "Refused",
    message: `${change.id} could not be restored if its group failed "validate": ${obstacle}`,
    remedy: "Move this step out of the group.",
  });
}
