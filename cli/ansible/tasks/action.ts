// Which module a task runs, and with what: Ansible has five ways to write that.
import { Sourced } from "../../../apis/values/source.ts";
import { isMap, quoted, textOf, Verbatim } from "../../../apis/values/value.ts";
import { FREE_FORM, type Converter } from "../modules/converter.ts";
import type { Keywords } from "../place.ts";
import { Gap } from "../report.ts";
import { readKeyValues } from "./key-values.ts";

const KEYWORDS = new Set(
  `action any_errors_fatal args async become become_exe become_flags become_method become_user
  changed_when check_mode collections connection debugger delay delegate_facts delegate_to diff
  environment failed_when ignore_errors ignore_unreachable listen local_action loop loop_control
  module_defaults name no_log notify poll port register remote_user retries run_once static sudo
  sudo_user always_run tags throttle timeout until vars when`.split(/\s+/),
);
const COMMAND_KEYS =
  "creates removes chdir executable warn stdin stdin_add_newline strip_empty_ends";
const COLLECTION = /^(?:ansible|community)\.(?!windows\.)\w+\.(?=\w+$)/;
const PACKAGE_MANAGER = /^\{\{\s*(?:ansible_pkg_mgr|ansible_facts\W+pkg_mgr\W*?)\s*\}\}/;

export interface Action {
  /** Without its collection, if that is one of Ansible's own. */
  module: string;
  /** From the weakest to the strongest. Each is a map, or text. */
  given: Sourced[];
}

export function shortName(module: string): string {
  return module.replace(COLLECTION, "");
}

export function actionOf(task: Keywords): Action {
  const modules = [...task].filter(([key]) => !KEYWORDS.has(key) && !key.startsWith("with_"));
  const general = task.get("action") ?? task.get("local_action");
  const [first, second] = general ? [spelledOut(general), ...modules] : modules;
  if (!first) throw new Gap("this task names no module");
  if (second) throw new Gap(`this task has both ${quoted(first[0])} and ${quoted(second[0])}`);

  const module = shortName(first[0]);
  const defaults = task.get("module_defaults");
  const ofModule = (Array.isArray(defaults?.value) ? defaults.items() : [defaults])
    .flatMap((it) => it?.entries() ?? [])
    .filter(([name]) => shortName(name) === module)
    .map(([, values]) => values);
  return { module, given: [...ofModule, task.get("args") ?? [], first[1]].flat() };
}

export function argumentsOf(
  { module, given }: Action,
  { aliases = {}, isFreeForm = false, freeFormKeys }: Omit<Converter, "names" | "convert">,
): Map<string, Sourced> {
  const isCommand = ["command", "shell", "raw", "script"].includes(module);
  const keys = freeFormKeys ?? (isCommand ? COMMAND_KEYS.split(" ") : undefined);
  const entries = given.flatMap((part): [string, Sourced][] => {
    if (part.value === null || isMap(part.value)) return part.entries();
    if (Array.isArray(part.value)) throw new Gap(`the arguments of ${module} are a list`, part.at);
    const text = typeof part.value === "boolean" ? String(part.value) : (textOf(part.value) ?? "");
    const { pairs, rest } = readKeyValues(text, keys);
    if (rest.trim() !== "") {
      if (!isFreeForm)
        throw new Gap(`${module} is given ${quoted(rest)}, which is no key=value`, part.at);
      pairs.set(FREE_FORM, rest);
    }
    const isData = part.value instanceof Verbatim;
    return [...pairs].map(([key, it]) => [
      key,
      new Sourced(isData ? new Verbatim(it) : it, part.source),
    ]);
  });
  return new Map(
    entries.map(([key, it]) => [Object.hasOwn(aliases, key) ? (aliases[key] ?? key) : key, it]),
  );
}

/** `action: copy src=a`, or `action: {module: copy, src: a}`. */
function spelledOut(action: Sourced): [string, Sourced] {
  const line = textOf(isMap(action.value) ? action.get("module")?.value : action.value) ?? "";
  const text = line.trim().replace(PACKAGE_MANAGER, "package");
  const [, module = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(text) ?? [];
  if (module.includes("{")) throw new Gap("its module is a template", action.at);
  if (!isMap(action.value)) return [module, new Sourced(rest, action.source)];

  const nested = action.value.get("args");
  const own = [...action.value].filter(([key]) => key !== "module" && key !== "args");
  const values = new Map([...readKeyValues(rest).pairs, ...own, ...(isMap(nested) ? nested : [])]);
  const { file = "", line: row = 1, column = 1 } = action.at ?? {};
  return [module, new Sourced(values, { file, positions: [row, column] })];
}
