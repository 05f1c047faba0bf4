// The archives that have been unpacked into one directory.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../apis/problem.ts";
import {
  Unknowable,
  type Change,
  type Host,
  type ResourceKind,
} from "../../engine/module/index.ts";
import { lookPlanned, PATH } from "../paths/kind.ts";
import { changing } from "../paths/write.ts";
import { pacing } from "../queries/pace.ts";
import { isIntact, loadReceipts, saveReceipts, type Receipts } from "./receipt.ts";
import { listingFor, recipeOf, summaryOf, type Summary } from "./recipe.ts";
import { irreplaceable, removeMembers } from "./remove.ts";
import { survey, type Unpacking } from "./survey.ts";
import { unpack } from "./unpack.ts";

export interface Unpacked extends Summary {
  /** The members that are missing, or not as they were unpacked. */
  damaged: string[];
}

/** By the archive's name. It is null, and never empty, where there are none. */
export type Archives = Record<string, Unpacked>;

const MOST_NAMED = 10;

export const ARCHIVES: ResourceKind<Archives, Unpacking> = {
  name: "archives",
  read,
  write,
  view: (change) => ({ lines: differences(change).flatMap((it) => linesOf(it, change.id)) }),

  foresee(change, _, host) {
    for (const { name, before, after } of differences(change)) {
      const doubt = new Unknowable(doubtAbout(name));
      for (const top of [...(before?.tops ?? []), ...(after?.tops ?? [])]) {
        host.overlay(PATH).set(join(change.id, top), doubt);
      }
    }
  },
  doubtOf: (change) => differences(change).map(({ name }) => doubtAbout(name))[0],
  watched: (id) => [id],

  undo: {
    obstacle: (change) =>
      differences(change).some(({ before }) => before)
        ? "the files that an archive replaces or removes are not kept"
        : undefined,

    merge(change, current) {
      const added = differences(change).filter(({ before }) => !before);
      const isOvertaken = added.some(({ name, after }) => {
        return current?.[name] !== undefined && current[name].recipe !== after?.recipe;
      });
      return isOvertaken ? undefined : without(current, ...added.map(({ name }) => name));
    },

    objection({ id, before, after }, host) {
      const lost = [...among(loadReceipts(id, host), before)]
        .filter(([name]) => after?.[name] === undefined)
        .flatMap(([, receipt]) => irreplaceable(receipt));
      return lost.length > 0 ? `it replaced files that were not kept: ${some(lost)}` : undefined;
    },
  },
};

export function without(archives: Archives | null, ...names: string[]): Archives | null {
  const rest = Object.entries(archives ?? {}).filter(([name]) => !names.includes(name));
  return rest.length > 0 ? Object.fromEntries(rest) : null;
}

async function read(root: string, host: Host): Promise<Archives | null> {
  if (lookPlanned(root, host)?.type !== "directory") return null;
  const breathe = pacing(`the look at ${root}`, host);
  const archives: Archives = {};
  for (const [name, { recipe, members }] of loadReceipts(root, host)) {
    const damaged: string[] = [];
    for (const [path, member] of members) {
      if (!(await isIntact(join(root, path), member, host))) damaged.push(path);
      await breathe();
    }
    archives[name] = { ...summaryOf(recipe, members), damaged };
  }
  return without(archives);
}

async function write(change: Change<Archives>, host: Host, unpacking?: Unpacking): Promise<void> {
  const { id: root } = change;
  const receipts = among(loadReceipts(root, host), change.before);
  for (const { name, after } of differences(change)) {
    const old = receipts.get(name);
    if (after) {
      const isAtHand = unpacking?.source.name === name;
      if (!isAtHand || (await recipeOf(unpacking, host)) !== after.recipe) throw notAtHand(name);
      const listing = await listingFor(after.recipe, unpacking, host);
      const spots = await survey({ root, listing, receipts }, unpacking, host);
      await changing(root, () => unpack(spots, unpacking, host));
      for (const other of receipts.values()) {
        // Or the two archives would take turns at it.
        for (const spot of spots) {
          const theirs = other.members.get(spot.name);
          if (theirs && theirs.holds !== spot.member.holds) other.members.delete(spot.name);
        }
      }
      const members = new Map(spots.map((spot) => [spot.name, spot.member]));
      receipts.set(name, { recipe: after.recipe, members });
    } else receipts.delete(name);
    if (old) await removeMembers(root, old, receipts, host);
    saveReceipts(root, receipts, host);
  }
}

function among(receipts: Receipts, archives: Archives | null): Receipts {
  return new Map([...receipts].filter(([name]) => archives?.[name] !== undefined));
}

interface Difference {
  name: string;
  before: Unpacked | undefined;
  after: Unpacked | undefined;
}

function differences({ before, after }: Change<Archives>): Difference[] {
  return Object.keys({ ...before, ...after })
    .map((name) => ({ name, before: before?.[name], after: after?.[name] }))
    .filter((sides) => !isDeepStrictEqual(sides.before, sides.after));
}

function linesOf({ name, before, after }: Difference, root: string): string[] {
  const contents = ({ tops, files }: Unpacked): string =>
    `${some(tops)} (${files} ${files === 1 ? "file" : "files"})`;
  if (!after) return before ? [`remove what ${name} brought to ${root}: ${contents(before)}`] : [];
  return before?.recipe === after.recipe
    ? before.damaged.map((path) => `restore ${join(root, path)} from ${name}`)
    : [`unpack ${name} into ${root}: ${contents(after)}`];
}

function some(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return names.slice(0, MOST_NAMED).join(", ") + more;
}

function doubtAbout(name: string): string {
  return `depends on the archive ${name}, which a plan does not unpack`;
}

function notAtHand(name: string): Problem {
  return new Problem({
    code: "StepFailed",
    message: `the archive ${name} is no longer the one that was to be unpacked`,
    remedy: "Run the TaskBook again.",
  });
}
