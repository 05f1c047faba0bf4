// Performs a step on behalf of another node. It owns nothing here, and leaves nothing in the journal.
import { LRUCache } from "lru-cache";
import type { Outlook } from "../../apis/manifests/places.ts";
import { roleOf } from "../../apis/manifests/roles.ts";
import { asProblem, Problem, throwIfAny } from "../../apis/problem.ts";
import { AS_QUERY } from "../compile/computed.ts";
import type { Call, Step } from "../compile/model.ts";
import { compileTaskBook, type CompiledTaskBook } from "../compile/taskbook.ts";
import type { TaskBook } from "../job.ts";
import type { Host } from "../module/host.ts";
import { Unknowable } from "../module/overlay.ts";
import { surrounded } from "../module/surroundings.ts";
import { passerBy } from "../ownership/claimant.ts";
import type { Estate } from "../ownership/estate.ts";
import { bookIdOf } from "../ownership/model.ts";
import { markOf } from "../ownership/trail.ts";
import type { Task } from "../run/converge.ts";
import { DiffWriter } from "../run/diff.ts";
import { Forecast } from "../run/forecast.ts";
import { hostOf } from "../run/host.ts";
import type { ReadOptions } from "../run/options.ts";
import type { Outcome } from "../run/outcome.ts";
import { perform } from "../run/perform.ts";
import { renderSurroundings } from "../run/surroundings.ts";
import { secretsOf } from "../secrets/secrets.ts";
import { copyOf, replaying } from "./copies.ts";
import { canMean, delegatedSteps } from "./delegated-steps.ts";
import type { Commission, Verdict } from "./messages.ts";
import { NarrowScope } from "./narrow-scope.ts";
import { canBeUnder, surroundingSteps } from "./surrounders.ts";

export interface Guest {
  /** This node's name. */
  node: string;
  /** Tells the steps of one node's plan, which see each other's changes, from all others. */
  series: string;
  isPlan: boolean;
  taskBook: TaskBook;
  groups: Record<string, string[]>;
  commission: Commission;
}

class WouldChange extends Error {}

const forecasts = new LRUCache<string, Forecast>({ max: 1000, ttl: 600_000 });

/** A failure is in the verdict, never thrown. */
export async function serve(guest: Guest, estate: Estate, options: ReadOptions): Promise<Verdict> {
  const notes = new Set<string>();
  let hasWritten = false;
  try {
    const book = compileTaskBook(guest.taskBook, estate.catalog.modules);
    throwIfAny(book.problems);
    const step = admitted(guest, book);
    const task = taskOf(guest, step, book, estate, options);
    const { values, ...outcome } = await performForecasting(step, {
      ...task,
      host: { ...task.host, note: (text) => void notes.add(text) },
      onWritten: () => (hasWritten = true),
    });
    const note = [outcome.note ?? [], ...notes].flat().join("; ") || undefined;
    const { module } = step.body;
    const isLogged = module.type === "action" && module.output === "stdout" && !outcome.note;
    return {
      kind: "outcome",
      outcome: { ...outcome, note },
      values: values && copyOf(values),
      isLogged,
    };
  } catch (error) {
    if (error instanceof WouldChange) return { kind: "wouldChange" };
    if (error instanceof Unknowable) {
      return { kind: "unknowable", message: error.message, doubt: error.doubt };
    }
    return { kind: "problem", problem: asProblem(error).toData(), hasWritten };
  }
}

function admitted({ commission, node, groups }: Guest, book: CompiledTaskBook): Step<Call> {
  const [step, nodes = []] = [...delegatedSteps(book)][commission.step] ?? [];
  const isMeant = [...nodes].some((written) => canMean(written, node, book, groups));
  const chain = (commission.surrounders ?? []).map((it) => surroundingSteps(book)[it.step]);
  const isWritten = step && markOf(step) === commission.mark && canBeUnder(step, chain, book);
  if (isWritten && isMeant) return step;
  throw new Problem({
    code: "Denied",
    message: `${node} refuses the step, which the TaskBook does not delegate to it`,
    remedy: "Check that both nodes run the same version of tend.",
  });
}

function taskOf(
  guest: Guest,
  step: Step<Call>,
  book: CompiledTaskBook,
  { catalog, stateFolder }: Estate,
  options: ReadOptions,
): Task {
  const { commission, series, taskBook } = guest;
  const isPlan = guest.isPlan || commission.isDryRun === true;
  const { label, isSecret, isVerifying, mayChange, timeoutMs } = commission;
  const secrets = secretsOf(stateFolder, bookIdOf(taskBook), isPlan);
  secrets.learn(commission.secrets);
  secrets.declare(commission.declared ?? []);
  const shared = (guest.isPlan && forecasts.get(series)) || new Forecast();
  if (guest.isPlan) forecasts.set(series, shared);
  const forecast = commission.isDryRun ? shared.fork() : shared;

  const host: Host = {
    ...hostOf(
      { ...options, stateFolder, stopping: undefined },
      performance.now() + timeoutMs,
      forecast,
    ),
    holdsSecret: (text) => isSecret || secrets.isIn(text),
    ...(!isPlan && { fillCache: (work) => work().then(() => true) }),
  };
  const scopeOf = (outlook: Outlook, variables: Commission["variables"]): NarrowScope =>
    new NarrowScope(
      { files: book.library.files.within(outlook), reads: new Set(), secrets },
      replaying(variables, notSent),
    );
  const scope = scopeOf(outlookOf(step, commission), commission.variables);
  const surrounders = (commission.surrounders ?? []).flatMap(({ step: index, variables }) => {
    const around = surroundingSteps(book)[index];
    return around ? [{ step: around, scope: scopeOf(around.outlook, variables) }] : [];
  });
  return {
    label,
    isPlan,
    isSecret,
    isHandler: false,
    catalog,
    host: surrounded(host, renderSurroundings(surrounders)),
    forecast,
    spec: { ...step.body.parameters.render(scope), ...(isVerifying && !isPlan && AS_QUERY) },
    files: scope.files,
    secrets,
    diffs: new DiffWriter(secrets),
    claimant: passerBy(catalog, { step: label, trail: "", stretch: 0, notified: [] }),
    makeWay: () => (mayChange ? Promise.resolve(false) : Promise.reject(new WouldChange())),
    announce: () => undefined,
  };
}

/** What a plan could not foresee here may have changed anything that its later steps look at. */
async function performForecasting({ body }: Step<Call>, task: Task): Promise<Outcome> {
  const distrust = (doubt: string): void =>
    task.forecast.distrustReach(() => body.module.reach?.(task.spec, task.host) ?? [], doubt);
  try {
    const outcome = await perform(body.module, task);
    if (outcome.doubt !== undefined) distrust(outcome.doubt);
    return outcome;
  } catch (error) {
    if (error instanceof Unknowable) distrust(error.doubt);
    throw error;
  }
}

/** The asking node can choose only among roles, and cannot put one before the step's own. */
function outlookOf({ outlook }: Step, { roots = [] }: Commission): Outlook {
  const roles = roots.filter((root) => root !== "" && roleOf(root) === root);
  return { ...outlook, roots: [...new Set([...outlook.roots, ...roles])] };
}

function notSent(name: string): never {
  throw new Problem({
    code: "Template",
    message: `the step reads "${name}" on the other node, but did not on the one that delegated it`,
    remedy: 'Work out what depends on chance or the time in an earlier "set".',
  });
}
