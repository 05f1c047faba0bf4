import type { Drift, NodeDrift } from "../../apis/drift.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import type { Estate } from "../ownership/estate.ts";
import { byResource, isHeld, resourceOf, type BookRecord, type Stake } from "../ownership/model.ts";
import { Neighbours } from "../ownership/neighbours.ts";
import { Pruner } from "../ownership/prune.ts";
import { UnderWay } from "../ownership/under-way.ts";
import { worksiteAt, type Worksite } from "../ownership/worksite.ts";
import { diffOf } from "../run/enact.ts";
import { oneLine } from "../run/one-line.ts";
import type { ReadOptions } from "../run/options.ts";
import { Inspector, type Finding } from "./inspect.ts";

const MOST_ITEMS = 10_000;

type Item = Omit<Drift, "namespace" | "taskBook">;

export interface DriftQuery {
  namespace?: string;
  taskBook?: string;
  /** For each resource whose repair is backing off, until when on the wall clock. */
  pauses?: [resource: string, until: number][];
}

/** Reads everything that the host's TaskBooks manage, and says what is not as they left it. */
export async function listDrift(
  estate: Estate,
  query: DriftQuery,
  options: ReadOptions,
): Promise<NodeDrift> {
  let problem: ProblemData | undefined;
  const records = estate.records.all((it) => (problem ??= it.toData()));
  const pauses = new Map(query.pauses);
  const items: Drift[] = [];
  for (const record of records) {
    const [namespace = "", taskBook = ""] = record.taskBook.split("/");
    const isMeant =
      (query.namespace ?? namespace) === namespace && (query.taskBook ?? taskBook) === taskBook;
    if (!isMeant) continue;

    const site = worksiteAt(estate, record, options);
    const neighbours = new Neighbours(
      record,
      records.filter((it) => it !== record),
      estate.catalog,
    );
    const isBehind = new UnderWay(estate.records, record.taskBook).journalKey !== undefined;
    const own = isBehind ? [BEHIND] : await itemsOf(record, site, neighbours, pauses);
    for (const item of own)
      items.push({ namespace, taskBook, ...site.tally.secrets.maskFields(item) });
  }
  return { items: items.slice(0, MOST_ITEMS), problem };
}

const BEHIND: Item = {
  status: "blocked",
  step: "",
  kind: "",
  id: "",
  note: "a run is under way, or was cut off; nothing is repaired until one ends",
};

async function itemsOf(
  record: BookRecord,
  site: Worksite,
  neighbours: Neighbours,
  pauses: ReadonlyMap<string, number>,
): Promise<Item[]> {
  const managed = record.drift === "ignore" ? [] : record.stakes.filter(isHeld);
  const findings = await new Inspector(site, neighbours).inspectAll([
    ...byResource(managed).values(),
  ]);
  const items: Item[] = [];
  for (const finding of findings) items.push(await itemOf(finding, site, pauses));

  const pruner = new Pruner(site, record.stakes, neighbours);
  await pruner.run({ undoes: false });
  return [
    ...items,
    ...site.debts
      .outstanding()
      .map(({ name }): Item => ({ status: "owed", step: name, kind: "", id: "" })),
    ...pruner.orphans.map(({ reason, ...rest }): Item => ({
      status: "orphan",
      ...rest,
      note: reason,
    })),
  ];
}

async function itemOf(
  finding: Finding,
  site: Worksite,
  pauses: ReadonlyMap<string, number>,
): Promise<Item> {
  const about = ({ step, kind, id }: Stake): Omit<Item, "status"> => ({ step, kind, id });
  if ("problem" in finding) {
    const { code, message } = finding.problem;
    const status = code === "Conflict" ? "conflict" : "blocked";
    return { status, ...about(finding.stakes[0]), note: oneLine(message) };
  }
  const item = { ...about(finding.broken[0]), diff: await diffOf([finding.move], site) };
  const seconds = Math.ceil(((pauses.get(resourceOf(item)) ?? 0) - Date.now()) / 1000);
  if (seconds <= 0) return { status: "drifted", ...item };
  const note = `something keeps changing it; the next repair is in ${formatDuration(seconds * 1000)}`;
  return { status: "contested", ...item, note };
}
