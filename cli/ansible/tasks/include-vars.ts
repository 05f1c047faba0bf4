import { shipVariables } from "../files/variable-files.ts";
import { FREE_FORM, step, type Converter } from "../modules/converter.ts";
import type { Place } from "../place.ts";
import { Gap } from "../report.ts";
import { variableName } from "../templates/index.ts";

/** Unlike the other converters, it needs the project's files. */
export function includeVars(place: Place): Converter {
  return {
    names: ["include_vars"],
    isFreeForm: true,
    convert(task) {
      const { args } = task;
      const given = args.raw("file") ?? args.raw("dir") ?? args.raw(FREE_FORM);
      if (!given) throw new Gap("include_vars names no file");
      // Only files that can be read are in the output.
      args.pass("ignore_unknown_extensions");

      const { path, names } = shipVariables(given, place);
      const name = args.literal("name");
      const assigned = name === undefined ? [...new Set(names)] : [name];
      for (const it of assigned) task.assigns(it);
      const { knowledge } = task.site.importing;
      const facts = assigned.filter((it) => knowledge.assignersOf(it).includes("set_fact"));
      if (facts.length > 0) {
        task.differs(
          `if set_fact has given ${facts.join(", ")} a value by now, this replaces it, and Ansible would not`,
        );
      }
      const loadVars = name === undefined ? path : { path, as: variableName(name) };
      return step({ loadVars });
    },
  };
}
