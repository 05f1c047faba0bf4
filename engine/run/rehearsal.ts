// Renders handlers without running them, so that repair, prune and revert can run them later.
import { messageOf, Problem } from "../../apis/problem.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import type { Value, ValueMap } from "../../apis/values/value.ts";
import { isInclusion, type Call, type Single, type Step } from "../compile/model.ts";
import type { Spec } from "../compile/parameters.ts";
import type { Variable } from "../compile/value.ts";
import { Transcript } from "../journal/transcript.ts";
import type { Module } from "../module/module.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import type { Deed, Reaction } from "../ownership/model.ts";
import { LazyMap, OMIT } from "../template/contract.ts";
import { performControl } from "./controls.ts";
import { Forecast } from "./forecast.ts";
import { debtOf } from "./handlers/ledger.ts";
import { cannotBeRendered } from "./label.ts";
import type { Outcome } from "./outcome.ts";
import type { Place } from "./place.ts";
import type { Scope } from "./scope.ts";
import { renderSettings } from "./settings.ts";
import type { RunState } from "./state.ts";
import { StepRunner } from "./steps.ts";
import { renderSurroundings, surroundersOf } from "./surroundings.ts";
import { Tally } from "./tally.ts";
import type { Turn } from "./turn.ts";

const VERDICT_FIELDS = ["derive", "changedWhen", "failedWhen", "retry", "register"];

interface Part {
  id: string;
  name: string;
  step: Step;
  place: Place;
}

/** The reactions to these notifications, and to theirs in turn. Validations come first. */
export async function rehearse(run: RunState, notified: Iterable<string>): Promise<Reaction[]> {
  const wanted = new Set(notified);
  if (wanted.size === 0) return [];
  const stage = stageFor(run);
  const reactions = new Map<string, Reaction>();
  for (let count = -1; reactions.size > count;) {
    count = reactions.size;
    const heard = await whenReady(() => hearingsOf(run, wanted));
    for (const part of partsOf(run)) {
      const hears = heard.get(part.id);
      if (!hears) continue;
      const reaction = reactions.get(part.id) ?? (await rehearseOne(stage, part));
      reactions.set(part.id, { ...reaction, hears: [...new Set([part.id, ...hears])] });
      for (const id of reaction.deeds.flatMap((deed) => deed.notified)) wanted.add(id);
    }
  }
  return partsOf(run).flatMap(({ id }) => reactions.get(id) ?? []);
}

function partsOf({ handlers }: RunState): Part[] {
  const validations = [...handlers.validations].map(([id, { step, place }]) => ({
    id,
    name: "validate",
    step,
    place: {
      ...place,
      seats: [],
      skip: undefined,
      doubt: undefined,
      deadline: undefined,
      notified: [],
    },
  }));
  const bound = handlers.roster.inOrder().map(({ id, handler, place }) => ({
    id,
    name: handler.name,
    step: handler.step,
    place,
  }));
  return [...validations, ...bound];
}

/** For each handler, the notifications that reach it. */
function hearingsOf({ handlers }: RunState, notified: Set<string>): Map<string, string[]> {
  const heard = new Map<string, string[]>();
  for (const id of notified) {
    const debt = debtOf(id);
    const hearers = debt.kind === "broadcast" ? handlers.roster.hearers(debt, 0) : undefined;
    for (const hearer of hearers?.map(({ bound }) => bound.id) ?? [id]) {
      heard.set(hearer, [...(heard.get(hearer) ?? []), id]);
    }
  }
  return heard;
}

/** A run in which nothing is done or reported, and no result says whether its step changed. */
function stageFor(run: RunState): RunState {
  const assigned = new Map(run.globals.assigned);
  for (const name of run.tenure.passage.results) {
    const result = assigned.get(name);
    if (result) assigned.set(name, withoutChanged(name, result));
  }
  return {
    ...run,
    job: { ...run.job, isPlan: true, tags: [], skipTags: [] },
    options: { ...run.options, onProgress: () => undefined },
    globals: { ...run.globals, assigned, loaded: new Map(run.globals.loaded) },
    forecast: new Forecast(),
    transcript: Transcript.none(),
  };
}

function withoutChanged(name: string, result: Variable): Variable {
  const giveUp = (): never => {
    throw new Unknowable(`depends on whether the step that registers "${name}" changed anything`);
  };
  return {
    ...result,
    evaluate(context) {
      const data = result.evaluate(context);
      if (!(data instanceof Map) || !data.has("changed")) return data;
      const isVolatile = (key: string): boolean => key === "changed" || key === "results";
      return new LazyMap(giveUp, (key) => (isVolatile(key) ? giveUp() : data.get(key)));
    },
  };
}

async function rehearseOne(stage: RunState, { id, name, step, place }: Part): Promise<Reaction> {
  const run = { ...stage, tally: new Tally(stage.secrets), stop: {} };
  const deeds: Deed[] = [];
  const takeTurn = async (turn: Turn<Single>, foregone: Outcome | undefined): Promise<Outcome> => {
    const { body } = turn.step;
    if (foregone?.status === "unknown") throw new Unknowable(foregone.note);
    if (foregone) return foregone;
    if (body.type !== "module") return whenReady(() => performControl(body, turn.scope, run));
    if (turn.place.dryRun) throw new Unknowable("has a step that is only planned");
    deeds.push(await whenReady(() => deedOf(run, turn, body)));
    return { status: "unknown", doubt: `depends on the result of "${turn.label}"` };
  };

  try {
    if (place.delegate !== undefined) throw new Unknowable("involves other nodes");
    for (const inner of run.library.stepsWithin([step])) refuseBranching(inner);
    const failure = await new StepRunner(run, takeTurn).runSteps([step], place);
    if (failure?.problem) throw new Problem(failure.problem);
    const unseen = run.tally.steps.find(({ status }) => status === "unknown");
    if (unseen) throw new Unknowable(unseen.note);
    return { id, name, hears: [], deeds };
  } catch (error) {
    if (!cannotBeRendered(error)) throw error;
    const reason = messageOf(error);
    const obstacle = error instanceof Unknowable ? `it ${reason}` : reason;
    return { id, name, hears: [], deeds: [], obstacle };
  }
}

function refuseBranching({ body, retry, once, isDelegated }: Step): void {
  if (once || isDelegated) throw new Unknowable("involves other nodes");
  const isGroup = body.type === "steps";
  const branches = isGroup && (body.validate || body.rescue.length + body.always.length > 0);
  if (branches || (retry && (isGroup || isInclusion(body)))) {
    throw new Unknowable("has a group whose course depends on how its steps end");
  }
}

function deedOf(run: RunState, turn: Turn<Single>, { module, parameters }: Call): Deed {
  const { step, scope, place, label } = turn;
  const { notified } = renderSettings(run, step, scope, place);
  const setting = (name: string): unknown => step.settings.renderOne(name, scope);
  const spec = parameters.render(scope);
  return {
    module: module.name,
    source: module.source,
    label,
    spec,
    files: filesFor(module, spec, scope),
    surroundings: renderSurroundings(surroundersOf(turn)),
    timeoutMs: (setting("timeout") as number | undefined) ?? run.job.stepTimeoutMs,
    ignoresErrors: (setting("ignoreErrors") ?? place.ignoresErrors) === true,
    verdict: verdictOf(step, scope),
    notified,
  };
}

function filesFor({ syntax = {} }: Module, spec: Spec, { files }: Scope): Deed["files"] {
  const found: Deed["files"] = new Map();
  for (const [name, reading] of Object.entries(syntax)) {
    const path = spec[name];
    if (typeof path !== "string") continue;
    if (reading === "file") found.set(path, { content: files.read(path) });
    if (reading === "templateFile") found.set(path, { text: files.render(path) });
    if (reading === "folder") found.set(path, { tree: files.tree(path) });
  }
  return found;
}

/** Any word of its conditions may be a variable. */
function verdictOf({ written, register }: Step, scope: Scope): Deed["verdict"] {
  const given = written.entries().filter(([key]) => VERDICT_FIELDS.includes(key));
  const fields: ValueMap = new Map(given.map(([key, { value }]) => [key, value]));
  const known = new Set(fields.size > 0 ? scope.names() : []);
  const words = encodeValue([...fields.values()]).match(/(?<![\w.])[a-z_]\w*/gi) ?? [];
  const variables = new Map<string, Value>();
  for (const word of words.filter((it) => known.has(it) && it !== register && it !== "result")) {
    const data = scope.lookup(word) ?? null;
    if (data instanceof LazyMap) throw new Unknowable(`has a condition that reads "${word}"`);
    if (data !== OMIT) variables.set(word, data);
  }
  return { fields, variables };
}
