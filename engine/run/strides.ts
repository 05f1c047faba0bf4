// Changing one file durably takes four waits for the disk. A stride is a row of steps that share
// theirs: the journal is told beforehand what they are all expected to change, the new contents are
// synced side by side, and the directories once, before the run goes on to anything else.
import type { Expectation, Moving } from "../journal/journal.ts";
import type { Preparation, ResourceKind } from "../module/resource.ts";
import type { Move } from "../ownership/model.ts";
import { isSame } from "../ownership/same.ts";
import type { Footing } from "./enact.ts";
import { isPlain, Lookout } from "./looking-ahead.ts";
import type { RunState, Strider } from "./state.ts";
import type { Turn } from "./turn.ts";

/** It grows while expectations come true, and shrinks where working them out was in vain. */
const LENGTH = { first: 64, least: 2, most: 256 };
/** So that one change among many steps does not have them all rendered twice. */
const MOST_UNCHANGED_IN_A_ROW = 4;

interface Stride {
  preparation: Preparation;
  /** The moves of each turn that has not ended, the present one first. */
  turns: Move[][];
}

export class Strides implements Strider {
  private current: Stride | undefined;
  private length = LENGTH.first;

  async footingFor(
    { run, turn, deadline }: { run: RunState; turn: Turn; deadline: number },
    kind: ResourceKind,
    moves: Move[],
  ): Promise<Footing> {
    const intent: Moving = { type: "moves", moves };
    if (this.current) {
      const { preparation, turns } = this.current;
      if (areAlike(moves, turns[0]))
        return { intent: { ...intent, wasExpected: true }, preparation };
      this.length = LENGTH.least;
      this.end();
    }

    // A watch is told what is at one path before and after each write.
    const mayStride = isPlain(turn) && !run.options.witness;
    const preparation = mayStride ? kind.ahead?.begin(run.options.stateFolder) : undefined;
    const admits = (move: Move): boolean =>
      kind.undo?.obstacle?.(move.change) === undefined &&
      preparation?.admit(move.change, run.catalog.optionsOf(move)) === true;
    if (!preparation || !moves.every(admits)) return { intent };

    const ahead = await this.lookAhead(turn, new Lookout(run, kind, deadline), admits);
    if (moves.length === 1 && ahead.length === 0) return { intent };
    const expected = ahead.filter((it) => it.moves.length > 0);
    const all = [moves, ...ahead.map((it) => it.moves)];
    preparation.expect(all.flat().map(({ change }) => change));
    this.current = { preparation, turns: [[], ...all.slice(1)] };
    return { intent: { ...intent, expected }, preparation };
  }

  advance({ hasFailed }: { hasFailed: boolean }): void {
    const turns = this.current?.turns;
    turns?.shift();
    if (turns?.length === 0) this.length = Math.min(this.length * 2, LENGTH.most);
    if (hasFailed || turns?.length === 0) this.end();
  }

  private end(): void {
    const { current } = this;
    this.current = undefined;
    current?.preparation.finish();
  }

  /** It ends with the last step that is expected to change something. */
  private async lookAhead(
    { place }: Turn,
    lookout: Lookout,
    admits: (move: Move) => boolean,
  ): Promise<Expectation[]> {
    const ahead: Expectation[] = [];
    let end = 0;
    for (const upcoming of place.upcoming?.() ?? []) {
      const expectation = await lookout.expectationOf(upcoming);
      if (!expectation?.moves.every(admits)) break;
      ahead.push(expectation);
      if (expectation.moves.length > 0) end = ahead.length;
      if (ahead.length >= this.length || ahead.length - end >= MOST_UNCHANGED_IN_A_ROW) break;
    }
    return ahead.slice(0, end);
  }
}

function areAlike(moves: Move[], expected: Move[] = []): boolean {
  const essenceOf = ({ stakes, change }: Move): unknown => [stakes.map(({ key }) => key), change];
  return isSame(moves.map(essenceOf), expected.map(essenceOf));
}
