// What the converters of command, shell, raw and script have in common.
import { textOf, type Value, type ValueMap } from "../../../apis/values/value.ts";
import { ANY_TEXT, expressionOf, samplesOf, translate } from "../templates/index.ts";
import { flagOf } from "./arguments.ts";
import { step, type Step, type Task } from "./converter.ts";

const DETAILS = ["cmd", "start", "end", "delta"];
const MESSAGE = "{{ 'non-zero return code' if result.rc else '' }}";
const RELATIVE = /^[\w.]/;
/** Signs that a command reads or writes in the folder where it starts. */
const USES_FOLDER =
  /(?:^|[\s=])\.\.?\/|>\s*[A-Za-z_.]|\b(?:wget(?!.*-\w*[OP])|curl\b.*\s-\w*O\b|unzip(?!.*-d)|git clone\s+\S+\s*$)/;

export function samplesIn({ args, site }: Task, ...names: string[]): string[] {
  return names.flatMap((name) => {
    const given = args.raw(name);
    return given ? samplesOf(given.value, site.importing) : [];
  });
}

/** The parameters that say where, and whether, it runs. `line` is what it runs. */
export function whereAndWhether(
  task: Task,
  line: Value | undefined,
): Record<string, Value | undefined> {
  const { args } = task;
  args.pass("warn");
  const guards = samplesIn(task, "creates", "removes");
  const isPattern = (path: string): boolean => path === ANY_TEXT || /^~|[$*?[]/.test(path);
  // Ansible starts in the home of the user who logs in, and tend in /.
  const needsHome =
    guards.some((path) => RELATIVE.test(path)) || USES_FOLDER.test(textOf(line) ?? "");
  return {
    cwd: folderOf(task) ?? (needsHome ? "~" : undefined),
    creates: args.take("creates"),
    removes: args.take("removes"),
    expand: guards.some(isPattern) || undefined,
    readOnly: isReadOnly(task) || undefined,
    details: DETAILS.some((field) => reads(task, field)) || undefined,
  };
}

/** Whether some template may read this field of this very task's result. */
export function reads({ site, written }: Task, field: string): boolean {
  return site.importing.knowledge.mayRead(textOf(written.get("register")) ?? "", field);
}

function folderOf(task: Task): Value | undefined {
  const folder = task.args.take("chdir");
  if (typeof folder !== "string") return folder;
  const samples = samplesIn(task, "chdir");
  const isRelative =
    !/\| *d(?:efault)?\(/.test(folder) &&
    samples.length > 0 &&
    samples.every((path) => RELATIVE.test(path));
  return isRelative ? `~/${folder}` : folder.replace(/^\$(?:HOME\b|\{HOME\})/, "~");
}

function isReadOnly(task: Task): boolean {
  if (flagOf(task.written.get("check_mode")) !== false) return false;
  if (flagOf(task.written.get("changed_when")) === false) return true;
  task.differs(
    'a plan does not run it, although "check_mode" is off, since it may change something',
  );
  return false;
}

/** Ansible ends the input with a newline unless told not to. */
export function inputOf({ args, site }: Task): Value | undefined {
  const [given, addsNewline] = [args.raw("stdin"), args.flag("stdin_add_newline") ?? true];
  if (!given) return undefined;
  const input = translate(given, site, { isText: true });
  if (addsNewline === false || input === "") return input;
  if (addsNewline === true && typeof input === "string" && !/\bomit\b/.test(input))
    return `${input}\n`;
  const text = expressionOf(input);
  return `{{ ${text} ~ '\n' if ${text} not in [omit, ''] and ${expressionOf(addsNewline)} | bool else ${text} }}`;
}

/** `fields` are those of the result that are worked out besides. */
export function stepOf(
  module: string,
  parameters: Record<string, Value | undefined>,
  task: Task,
  fields: Record<string, Value> = {},
): Step {
  if (task.args.flag("strip_empty_ends") === false && reads(task, "stdout")) {
    task.differs("its output loses the newlines at its end");
  }
  const given = step(parameters);
  const [only] = given.size === 1 && given.has("run") ? given.values() : [];
  const all = Object.entries({ ...outputIfNeedless(given), msg: MESSAGE, ...fields });
  const derive = task.derive(Object.fromEntries(all.filter(([field]) => reads(task, field))));
  return step({ [module]: only ?? given, derive });
}

/** Ansible says in `stdout` why it did not run. */
function outputIfNeedless(given: ValueMap): Record<string, Value> {
  const [creates, removes] = [given.get("creates"), given.get("removes")];
  const path = creates ?? removes;
  if (typeof path !== "string" || given.has("readOnly") || /\bomit\b|\{%/.test(path)) return {};
  const said = expressionOf(`skipped, since ${path} ${creates ? "exists" : "does not exist"}`);
  return {
    stdout: `{{ result.stdout if result.changed or result.failed else ${said} }}`,
    stdout_lines: `{{ result.stdout_lines if result.changed or result.failed else [${said}] }}`,
  };
}
