// Among handlers, each task of a block or of an imported file is a handler of its own.
import { LIMITS } from "../../../apis/limits.ts";
import { Sourced, type Source } from "../../../apis/values/source.ts";
import { isMap, textOf, type ValueMap } from "../../../apis/values/value.ts";
import { requireFile } from "../files/finding.ts";
import { joined, readTasks } from "../files/task-files.ts";
import type { Step } from "../modules/converter.ts";
import { noteDifference, type Place } from "../place.ts";
import { END, remarkAt, setRemark } from "../remarks.ts";
import { Gap } from "../report.ts";
import { shortName } from "./action.ts";
import { mapOf } from "./conditions.ts";
import { withInherited } from "./containers.ts";
import { arrange } from "./layout.ts";

const IMPORTS = ["import_tasks", "include"];
const NOT_PASSED_ON = ["name", "block", "rescue", "always", ...IMPORTS];

export function spreadHandlers(list: Sourced | undefined, place: Place, depth = 0): Step[] {
  const items = list?.value;
  if (!list || !Array.isArray(items)) return place.project.convertTasks(list, place);
  const lists = list.items().map((item, index) => {
    const inner = depth < LIMITS.includeDepth ? innerHandlers(item, place, depth) : undefined;
    const handlers = inner ?? convertAlone(item, place);
    const [outer, own] = [remarkAt(items, index), remarkAt(handlers, 0)];
    const before = [outer?.before, own?.before].filter(Boolean).join("\n");
    setRemark(handlers, 0, { ...own, ...outer, before });
    return handlers;
  });
  const end: Step[] = [];
  setRemark(end, END, remarkAt(items, END));
  return joined([...lists, end]);
}

function convertAlone({ value, source }: Sourced, place: Place): Step[] {
  const list: Source | undefined = source && { ...source, positions: [1, 1, source.positions] };
  return place.project.convertTasks(new Sourced([value], list), place);
}

/** Undefined for a handler that holds no others. */
function innerHandlers(item: Sourced, around: Place, depth: number): Step[] | undefined {
  const file = importedBy(item, around);
  if (file === undefined && !item.get("block")) return undefined;
  const place = { ...withInherited(new Map(item.entries()), around), file: file ?? around.file };
  const tasks = file === undefined ? item.get("block") : readTasks(file, place);
  const handlers = spreadHandlers(tasks, place, depth + 1);
  const unused = item.get("rescue") ?? item.get("always");
  if (unused)
    noteDifference(place, unused.keyAt, "this is left out: Ansible never runs it for a handler");

  const keywords = item.entries().filter(([key]) => !NOT_PASSED_ON.includes(shortName(key)));
  const [shared] = convertAlone(mapOf([...keywords, ["block", new Sourced([])]], item), around);
  for (const handler of handlers) passOn(shared ?? new Map<string, never>(), handler);
  return handlers;
}

/** A handler's own fields win, and its conditions come last. */
function passOn(shared: ValueMap, handler: Step): void {
  for (const [field, value] of shared) {
    const key = field === "whenEach" ? "when" : field;
    const own = handler.get(key);
    if (key === "steps") continue;
    if (own === undefined) handler.set(key, value);
    else if (key === "when") handler.set(key, [value, own].flat());
    else if (isMap(own) && isMap(value)) handler.set(key, new Map([...value, ...own]));
  }
  arrange(handler);
}

/** One that is missing is reported when the import is converted as a task. */
function importedBy(task: Sourced, place: Place): string | undefined {
  const [, given] = task.entries().find(([key]) => IMPORTS.includes(shortName(key))) ?? [];
  const path = textOf((given?.get("file") ?? given)?.value);
  try {
    return path === undefined ? undefined : requireFile(path, "tasks", place).path;
  } catch (error) {
    if (error instanceof Gap) return undefined;
    throw error;
  }
}
