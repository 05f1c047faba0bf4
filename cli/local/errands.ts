// What --local does from this host's records alone.
import type { NodeDrift } from "../../apis/drift.ts";
import { Config } from "../../apis/kinds/config.ts";
import { generatedName, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import { lockFolder } from "../../daemon/home/lock.ts";
import { splitId } from "../../daemon/state/records.ts";
import { listDrift, type DriftQuery } from "../../engine/drift/listing.ts";
import { Estate } from "../../engine/ownership/estate.ts";
import { forgetOrphans, type Forgetting } from "../../engine/ownership/forgetting.ts";
import { bookIdOf } from "../../engine/ownership/model.ts";
import { MODULES } from "../../modules/index.ts";
import type { LocalOptions, NamespacedOptions } from "../options.ts";
import type { RunOutputOptions } from "../output/run-printer.ts";
import { localFolder, workLocally } from "./session.ts";
import { NODE } from "./stand-in.ts";

const RUNS_SUGGESTED = 5;
const stepTimeoutMs = Config.spec.parse(new Map()).runs.stepTimeout;

type Options = NamespacedOptions & RunOutputOptions & LocalOptions;

export function revertLocally(reverts: string, options: Options): Promise<void> {
  return workLocally(options, false, (engine) => {
    const runs = engine.estate.journal.runs();
    const taskBook = runs.findLast(({ name }) => name === reverts)?.taskBook;
    if (taskBook === undefined)
      throw noSuchRun(
        reverts,
        runs.map(({ name }) => name),
        options,
      );

    const { namespace, name } = splitId(taskBook);
    const job = { run: generatedName(`${name}-revert`), taskBook, reverts, stepTimeoutMs };
    return [{ name: job.run, namespace, taskBook: name, perform: (it) => engine.revert(job, it) }];
  });
}

/** As if these TaskBooks had been deleted in a cluster. */
export function deleteLocally(references: Reference[], options: Options): Promise<void> {
  return workLocally(options, false, (engine) => {
    requireRecords(engine.estate, references.map(bookIdOf));
    return references.toReversed().map(({ namespace, name }) => {
      const run = generatedName(`${name}-prune`);
      const job = { run, taskBook: bookIdOf({ namespace, name }), stepTimeoutMs };
      return { name: run, namespace, taskBook: name, perform: (it) => engine.depart(job, it) };
    });
  });
}

export async function driftLocally(
  query: DriftQuery,
  options: LocalOptions,
): Promise<Record<string, NodeDrift>> {
  const estate = new Estate({ modules: MODULES, stateFolder: localFolder(options) });
  const { namespace, taskBook: name } = query;
  if (namespace !== undefined && name !== undefined) {
    requireRecords(estate, [bookIdOf({ namespace, name })]);
  }
  return { [NODE]: await listDrift(estate, query, { signal: new AbortController().signal }) };
}

export async function forgetLocally(
  request: Forgetting,
  options: LocalOptions,
): Promise<Record<string, NodeDrift>> {
  const stateFolder = localFolder(options);
  const unlock = await lockFolder(stateFolder);
  try {
    const estate = new Estate({ modules: MODULES, stateFolder });
    requireRecords(estate, [bookIdOf({ namespace: request.namespace, name: request.taskBook })]);
    return { [NODE]: forgetOrphans(estate, request) };
  } finally {
    unlock();
  }
}

function requireRecords({ records }: Estate, taskBooks: string[]): void {
  const known = records.all().map(({ taskBook }) => taskBook);
  const stranger = taskBooks.find((id) => !known.includes(id));
  if (stranger === undefined) return;
  const message = `no TaskBook ${stranger} manages anything on this host`;
  const remedy = known.length > 0 ? didYouMean(stranger, known) : "Check --state-dir.";
  throw new Problem({ code: "NotFound", message, remedy });
}

function noSuchRun(name: string, others: string[], options: LocalOptions): Problem {
  const latest = others.slice(-RUNS_SUGGESTED).reverse().join(", ");
  const hint = latest
    ? `The latest runs that changed anything are ${latest}.`
    : "Check --state-dir.";
  return new Problem({
    code: "NotFound",
    message: `the journal in ${localFolder(options)} has no run "${name}" that changed anything`,
    remedy: nearest(name, others) === undefined ? hint : didYouMean(name, others),
  });
}
