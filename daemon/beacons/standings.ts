// What nodes say of how their Beacons stand.
import * as z from "zod";
import { Problem } from "../../apis/problem.ts";
import type { BeaconsRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { beaconsOn } from "./postings.ts";

const STANDING = z.object({
  generation: z.int(),
  state: z.enum(["starting", "passing", "failing", "broken"]),
  since: z.string().max(40).optional(),
  reason: z.string().max(1000).optional(),
});
const STANDINGS = z.record(z.string(), STANDING);

export interface StandingsReport {
  /** JSON text. */
  standings: string;
  sender: string;
  number: number;
}

/** Writes only if something differs, and keeps nothing about Beacons that are not the node's. */
export async function recordStandings(
  state: State,
  node: string,
  { standings: text, sender, number }: StandingsReport,
): Promise<void> {
  const reported = Object.entries(parse(text));
  const { beacons } = state.cache;
  await state.sync();
  await state.amend(`beacons/${node}`, () => {
    const known = beacons.get(node);
    const own = new Set(beaconsOn(state.world, node).map(({ metadata }) => metadata.uuid));
    const standings = Object.fromEntries(reported.filter(([uuid]) => own.has(uuid)).sort());
    const isLate = known?.sender === sender && known.number > number;
    const isSame = JSON.stringify(known?.standings ?? {}) === JSON.stringify(standings);
    const record = { sender: sender.slice(0, 64), number, standings };
    const operations = isLate || isSame ? [] : [beacons.put(node, record)];
    return { guards: [beacons.unchanged(node)], operations, result: undefined };
  });
}

function parse(text: string): BeaconsRecord["standings"] {
  try {
    return STANDINGS.parse(JSON.parse(text));
  } catch (cause) {
    const message = "this is no report on Beacons that this peer knows";
    throw new Problem({ code: "Refused", message, remedy: "Upgrade the control peers.", cause });
  }
}
