import { Sourced } from "../../../apis/values/source.ts";
import { textOf } from "../../../apis/values/value.ts";
import { mapOf } from "../tasks/conditions.ts";
import { isTemplate, translate, translateVariables } from "../templates/index.ts";
import { flagOf } from "./arguments.ts";
import { step, type Converter } from "./converter.ts";

/** `set_fact` takes these words for booleans, also between quotes. */
const BOOLEAN_WORD = /^(?:true|false|yes|no)$/i;

export const setFact: Converter = {
  names: ["set_fact"],
  convert(task) {
    const { args, site } = task;
    if (args.flag("cacheable")) task.differs("the values are not cached for later runs");
    const entries = args.names
      .filter((name) => name !== "cacheable")
      .map((name): [string, Sourced] => {
        if (!isTemplate(name)) task.assigns(name);
        const given = args.raw(name) ?? new Sourced(null);
        const isWord = typeof given.value === "string" && BOOLEAN_WORD.test(given.value);
        const key = textOf(translate(new Sourced(name, given.source), site)) ?? name;
        return [key, isWord ? new Sourced(flagOf(given.value) ?? false, given.source) : given];
      });
    const written = mapOf(entries, entries[0]?.[1] ?? new Sourced(null));
    const set = translateVariables(written, site, { isFact: true });
    const names = [...set.keys()].filter((name) => !isTemplate(name));
    const facts = new Map(names.map((name) => [name, `{{ ${name} }}`]));
    return step({ set, derive: task.derive({ ansible_facts: facts }) });
  },
};
