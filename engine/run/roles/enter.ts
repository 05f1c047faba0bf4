import { throwIfAny } from "../../../apis/problem.ts";
import { isGiven, missingParams } from "../../compile/includes.ts";
import type { Role } from "../../compile/model.ts";
import { filesOfRole } from "../../compile/roles.ts";
import { whenReady } from "../../not-yet.ts";
import type { Frame } from "../frame.ts";
import { includesWith, located, type Inclusion } from "../include.ts";
import { extended } from "../lineage.ts";
import type { Place } from "../place.ts";
import type { RunState } from "../state.ts";
import type { Turn } from "../turn.ts";
import { announceRoles } from "./announce.ts";
import { Commons } from "./commons.ts";
import { doneKeyOf } from "./done.ts";
import { frameWithin, loadRole } from "./role.ts";

export interface EnteredRole extends Inclusion {
  doneKey: string;
}

/** Finds the role's files, gives it its variables, and adds its handlers to the run's. */
export async function enterRole(run: RunState, turn: Turn<Role>): Promise<EnteredRole> {
  const { library, globals, handlers, transcript } = run;
  const { step, scope, place } = turn;
  const { body } = step;
  const choice = await transcript.decide("role", () => whenReady(() => body.choose(scope)));
  const files = located(body.at, () => filesOfRole(choice, scope.bookFiles, globals.reads));
  const includes = includesWith(files.steps ?? files.folder, turn);
  const role = loadRole(files, library);
  const { script } = role;
  if (script) throwIfAny(missingParams(step, script, (name) => isGiven(step, name)));

  const outer = place.commons ?? globals.commons;
  const commons = new Commons(body.isPrivate ? undefined : outer);
  const frameOf = (part: "steps" | "handlers"): Frame =>
    frameWithin(role, step, scope.frame.parent, part, commons);
  const lineage = extended(place.lineage, files.steps ?? files.folder);
  const path = place.path + (files.steps ?? "");
  let inside: Place = { ...place, frame: frameOf("steps"), commons, includes, lineage, path };
  const steps = script?.steps ?? [];
  announceRoles(run, steps, inside);
  if (!body.isPrivate) outer?.show([role]);

  if (role.handlers) {
    const standIns = outer && handlers.roster.standInsOf(outer);
    const theirs = { ...inside, frame: frameOf("handlers") };
    inside.handlers = handlers.roster.adopt(role.handlers, theirs, standIns?.get(step)).handlers;
    standIns?.set(step, undefined);
  }
  if (script) inside = handlers.roster.adopt(script, inside);
  return { steps, inside, doneKey: doneKeyOf(files, step) };
}
