import { textOf, type Value } from "../../../apis/values/value.ts";
import { isTemplate } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";
import { expressionOr, flagOr, stateOf } from "./choices.ts";
import { option, switched } from "./command-words.ts";
import { step, type Converter } from "./converter.ts";

export const pip: Converter = {
  names: ["pip"],
  convert({ args, differs }) {
    const state = stateOf(args);
    const isForced = state === "forcereinstall";
    if (isForced) differs("a reinstallation counts as a change only if a version changes");
    const options = [
      ...switched("--force-reinstall", isForced),
      ...switched("--break-system-packages", flagOr(args, "break_system_packages", false)),
      ...wordsOf(args, "extra_args"),
      ...switched("--editable", flagOr(args, "editable", false)),
    ];
    const virtualenv = args.take("virtualenv");
    const createWith = [
      ...(args.has("virtualenv_command") ? wordsOf(args, "virtualenv_command") : ["virtualenv"]),
      ...switched("--system-site-packages", flagOr(args, "virtualenv_site_packages", false)),
      ...option("--python", args.take("virtualenv_python")),
    ];
    return step({
      pip: {
        name: args.take("name"),
        version: args.take("version"),
        requirements: args.take("requirements"),
        state: isForced ? "latest" : state,
        virtualenv,
        createWith: virtualenv === undefined ? undefined : createWith.join(" "),
        executable: args.take("executable"),
        options: lineOf(options),
        cwd: args.take("chdir"),
      },
    });
  },
};

/** Ansible splits the argument into words once its values are in it. */
function wordsOf(args: Arguments, name: string): string[] {
  const value = args.take(name);
  if (!isTemplate(value)) return [textOf(value) ?? ""].filter((it) => it !== "");
  return [`{{ ${expressionOr(value, "")} | raw }}`];
}

function lineOf(words: string[]): Value | undefined {
  return words.length > 0 ? words.join(" ") : undefined;
}
