// What the Runs and the templates of an Environment and its Resources see.
import { Environment } from "../../apis/kinds/environment.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { asData, type Value, type ValueMap } from "../../apis/values/value.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import type { Member } from "./layout.ts";

export type OutputsOf = (member: Member) => string | undefined;

export function variablesOfEnvironment(environment: ObjectRecord): ValueMap {
  const { description, tags, vars = [] } = specIn(Environment, environment);
  const { name, namespace } = environment.metadata;
  const itself = mapFromPlain({ name, namespace, description, tags });
  return new Map([...vars, ["environment", asData(itself)]]);
}

export function outputsByAlias(members: readonly Member[], outputsOf: OutputsOf): Value {
  return asData(new Map(members.map((it) => [it.alias, decodeMap(outputsOf(it) ?? "")])));
}

/** The variables that its users have written. */
export function ownVariablesOf({ spec }: Member, environment: ObjectRecord): ValueMap {
  return new Map([...(specIn(Environment, environment).vars ?? []), ...(spec.vars ?? [])]);
}

export interface Setting {
  environment: ObjectRecord;
  needs: readonly Member[];
  outputsOf: OutputsOf;
  /** Of `provision` or `destroy`. */
  vars?: ValueMap;
}

export function variablesOfResource(member: Member, setting: Setting): ValueMap {
  const { environment, needs, outputsOf, vars = [] } = setting;
  const { name, alias, spec } = member;
  const { description, tags } = spec;
  const outputs = decodeMap(outputsOf(member) ?? "");
  const inherited = variablesOfEnvironment(environment);
  return new Map([
    ...inherited,
    ...(spec.vars ?? []),
    ...vars,
    ["environment", inherited.get("environment") ?? null],
    ["resource", asData(mapFromPlain({ name, alias, description, tags, outputs }))],
    ["outputs", outputsByAlias(needs, outputsOf)],
  ]);
}
