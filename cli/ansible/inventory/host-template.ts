// `hosts: "{{ target | default('web') }}"`. A TaskBook's target is no template, so it is worked out now.
import { Problem } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { textOf, type Value } from "../../../apis/values/value.ts";
import { compileTemplate, OMIT, type Context } from "../../../engine/template/index.ts";
import { Gap } from "../report.ts";
import { isTemplate } from "../templates/index.ts";
import type { Roster } from "./roster.ts";

const DEEPEST = 20;

/** `variables` are the play's own. */
export function patternsOf(hosts: Sourced, roster: Roster, variables?: Sourced): string[] {
  let depth = 0;
  const evaluate = (value: Value): Value => {
    if (Array.isArray(value)) return value.map(evaluate);
    if (!isTemplate(value)) return value;
    if (++depth > DEEPEST) throw new Gap("the hosts of this play are defined in a circle");
    const result = compileTemplate(value, { at: hosts.at, isFile: false }).evaluate(context);
    depth -= 1;
    return result === OMIT ? null : result;
  };
  const context: Context = {
    lookup(name) {
      if (name === "groups") {
        return new Map([...roster.groups.keys()].map((it) => [it, [...roster.hostsOf(it)]]));
      }
      const written = variables?.get(name)?.value;
      return written === undefined ? undefined : evaluate(written);
    },
    names: () => [],
    loadTemplate: () => undefined,
    filePaths: () => [],
    readFile: () => undefined,
  };

  try {
    return [evaluate(hosts.value)].flat(2).flatMap((pattern) => textOf(pattern) ?? []);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const message = `the hosts of this play are known only when it runs (${error.message}); give the TaskBook a target`;
    throw new Gap(message, hosts.at);
  }
}
