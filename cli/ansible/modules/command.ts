import { Sourced } from "../../../apis/values/source.ts";
import { textOf, type Value } from "../../../apis/values/value.ts";
import { Gap } from "../report.ts";
import { translateCommand } from "../templates/index.ts";
import { FREE_FORM, type Converter, type Task } from "./converter.ts";
import { inputOf, samplesIn, stepOf, whereAndWhether } from "./running.ts";

const EXPANDED = /\$[\w{]|(?:^|[\s'"])~/;
const PART =
  /\{\{.*?\}\}|\{%.*?%\}|\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<=^|\s)(?:&&|\|\|?|[12]?>>?|<|2>&1)(?=\s|$)/gs;

export const command: Converter = {
  names: ["command"],
  aliases: { cmd: FREE_FORM },
  isFreeForm: true,
  convert(task) {
    const { args, site } = task;
    // Ansible only warns of it.
    args.pass("executable");
    const [line, argv] = [args.raw(FREE_FORM), args.take("argv")];
    if (!line === (argv === undefined))
      throw new Gap("command needs either a command line or argv");
    const run = line && translateCommand(respelled(line), "words", site);
    const shared = whereAndWhether(task, run);
    const expands = samplesIn(task, FREE_FORM, "argv").some((words) => EXPANDED.test(words));
    const parameters = {
      run,
      argv,
      stdin: inputOf(task),
      ...shared,
      expand: expands || shared.expand,
    };
    return stepOf("command", parameters, task, fieldsIfMissing(task));
  },
};

/** Python keeps the backslash of `"\$"`, and tend takes a bare `|` or `>` for a mistake. */
function respelled(line: Sourced): Sourced {
  if (typeof line.value !== "string") return line;
  const text = line.value.trim().replace(PART, (part) => {
    if (/^[{\\']/.test(part)) return part;
    if (!part.startsWith('"')) return `'${part}'`;
    return part.replace(/\{\{.*?\}\}|\\./gs, (it) => (/^\\[$`]/.test(it) ? `\\${it}` : it));
  });
  return new Sourced(text, line.source);
}

/** Ansible tells of a program that is not there as Python does, and tend as a shell does. */
function fieldsIfMissing({ site, written }: Task): Record<string, Value> {
  const uses = site.importing.knowledge.usesOf(textOf(written.get("register")) ?? "");
  const isMissing = "result.stderr is match('there is no program')";
  const otherwise = "'non-zero return code' if result.rc else ''";
  return {
    ...(uses.includes("status") && { rc: `{{ 2 if ${isMissing} else result.rc }}` }),
    msg: `{{ '[Errno 2] No such file or directory' if ${isMissing} else ${otherwise} }}`,
  };
}
