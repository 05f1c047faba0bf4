// `when` and its like, and the variables of tasks, blocks and includes.
import { Sourced } from "../../../apis/values/source.ts";
import { isMap, type Value, type ValueMap } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import { noteDifference, siteOf, type Place } from "../place.ts";
import { remarkAt, setRemark, withRemarksOf } from "../remarks.ts";
import { Gap } from "../report.ts";
import { translateCondition, translateVariables, variableName } from "../templates/index.ts";

/** With these, Ansible runs a task elsewhere or as someone else. */
const STEERING = /^ansible_(?:become_user|connection|host)$/;

/** One clause, or a list of them. Undefined where there is none. */
export function conditionOf(written: Sourced | undefined, site: Site): Value | undefined {
  if (!written || written.value === null || written.value === "") return undefined;
  const clause = (it: Sourced): Value => translateCondition(it, { ...site, at: it.at });
  if (!Array.isArray(written.value)) return clause(written);
  if (written.value.length === 0) return undefined;
  const isFlat = !written.value.some(Array.isArray);
  const clauses = written.items().flatMap((it) => conditionOf(it, site) ?? []);
  return isFlat ? withRemarksOf(written.value, clauses) : clauses;
}

/** A copy of a condition in which a name is another, except as a field or inside quotes. */
export function renamedIn(condition: Value, from: string, to: string): Value {
  if (Array.isArray(condition)) {
    return withRemarksOf(
      condition,
      condition.map((clause) => renamedIn(clause, from, to)),
    );
  }
  if (typeof condition !== "string") return condition;
  return condition.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\.?\w+/g, (it) =>
    it === from ? to : it,
  );
}

/** Ansible takes a list of maps too. */
export function variablesIn(written: Sourced | undefined): Sourced[] {
  const maps = Array.isArray(written?.value) ? written.items() : [written];
  return maps.flatMap((it) => {
    if (it && isMap(it.value)) return [it];
    if (it && it.value !== null) throw new Gap('"vars" is no map', it.at);
    return [];
  });
}

/**
 * A step's `vars` beat what `set` and `register` give, and are read where they are written. Those
 * for which that would show become `locals`.
 */
export function splitVariables(
  maps: Sourced[],
  place: Place,
  isLocal: (name: string, value: Value) => boolean,
): { vars?: ValueMap; locals?: ValueMap } {
  const vars: ValueMap = new Map();
  const locals: ValueMap = new Map();
  for (const written of maps) {
    const translated = translateVariables(written, siteOf(place, written.at));
    for (const [name, { keyAt }] of written.entries().filter(([it]) => STEERING.test(it))) {
      noteDifference(
        place,
        keyAt,
        `${name} is a variable like any other here: use "runAs" or "node"`,
      );
    }
    const weak = written.entries().filter(([name, { value }]) => isLocal(name, value));
    const weakNames = new Set(weak.map(([name]) => variableName(name)));
    for (const [name, value] of translated) {
      const into = weakNames.has(name) ? locals : vars;
      setRemark(into.set(name, value), name, remarkAt(translated, name));
    }
  }
  return { vars: vars.size > 0 ? vars : undefined, locals: locals.size > 0 ? locals : undefined };
}

/** A map of some entries of another, such as the parameters among a role's keywords. */
export function mapOf(entries: [string, Sourced][], whole: Sourced): Sourced {
  const values = new Map(entries.map(([key, { value }]) => [key, value]));
  if (!whole.source) return new Sourced(values);
  const [line, column] = whole.source.positions;
  const parts = entries.flatMap(([, { source }]) => {
    const positions = source?.positions ?? [line, column];
    return [positions, positions];
  });
  return new Sourced(values, { file: whole.source.file, positions: [line, column, ...parts] });
}
