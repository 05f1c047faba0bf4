// Lists of handlers, and what tasks notify.
import type { Sourced } from "../../../apis/values/source.ts";
import { isMap, quoted, textOf, type Value } from "../../../apis/values/value.ts";
import { requireFile } from "../files/finding.ts";
import { joined, readTasks } from "../files/task-files.ts";
import type { Step } from "../modules/converter.ts";
import { noteDifference, siteOf, type Place } from "../place.ts";
import { END, remarkAt, setRemark } from "../remarks.ts";
import { Gap } from "../report.ts";
import { translate } from "../templates/index.ts";
import { shortName } from "./action.ts";

const ROLE_PREFIX = /^[\w.-]+ : /;
const DEEPEST_IMPORT = 50;

export function notifyOf(written: Sourced | undefined, place: Place): Value | undefined {
  if (!written || written.value === null) return undefined;
  const given = [translate(written, siteOf(place, written.at))].flat();
  const names = given.map((it) => textOf(it)?.replace(ROLE_PREFIX, "") ?? "");
  place.contents.own.notified.push(...names.map((name) => ({ name, at: written.at })));
  return names.length > 1 ? names : names[0];
}

export function convertHandlers(list: Sourced | undefined, around: Place): Step[] {
  const place = { ...around, isHandler: true };
  const handlers = spread(list, place, 0);
  const seen = new Set<string>();
  const { own } = place.contents;
  const heard = handlers.filter((handler) => {
    const [name, topics] = [textOf(handler.get("name")), namesIn(handler.get("listen"))];
    own.topics.push(...topics.map((topic) => ({ name: topic, at: list?.at })));
    if (name !== undefined && !seen.has(name)) {
      seen.add(name);
      own.handlers.push({ name, at: list?.at });
      return true;
    }
    handler.delete("name");
    if (topics.length > 0) return true;
    const which =
      name === undefined ? "a handler with no name" : `a second handler ${quoted(name)}`;
    noteDifference(place, list?.at, `${which} is left out, as nothing can notify it`);
    return false;
  });

  const ordered = notifiersFirst(heard);
  if (ordered.some((it, index) => it !== heard[index])) {
    noteDifference(place, list?.at, "handlers were moved below those that notify them");
  }
  for (const [index, it] of ordered.entries()) {
    setRemark(ordered, index, remarkAt(handlers, handlers.indexOf(it)));
  }
  setRemark(ordered, END, remarkAt(handlers, END));
  return ordered;
}

/** Each task of a block or an imported file is a handler of its own. */
function spread(list: Sourced | undefined, place: Place, depth: number): Step[] {
  const converted = place.project.convertTasks(list, place);
  const items = list?.items().filter(({ value }) => value !== null) ?? [];
  return joined(
    converted.map((handler, index) => {
      const imported = depth < DEEPEST_IMPORT ? importedBy(items[index], place) : undefined;
      const file = imported && { ...place, file: imported };
      const inner = file ? spread(readTasks(imported, file), file, depth + 1) : innerSteps(handler);
      if (!inner) {
        const alone = [handler];
        setRemark(alone, 0, remarkAt(converted, index));
        return alone;
      }
      const conditions = ["when", "whenEach"].flatMap((key) => handler.get(key) ?? []);
      for (const it of conditions.length > 0 ? inner : []) {
        it.set("when", [...conditions, it.get("when") ?? []].flat());
      }
      return inner;
    }),
  );
}

function innerSteps(handler: Step): Step[] | undefined {
  const steps = handler.get("steps");
  const isBlock =
    Array.isArray(steps) && steps.every((it) => isMap(it) && (it.has("name") || it.has("listen")));
  return isBlock && !handler.has("rescue") && !handler.has("listen") && !handler.has("name")
    ? steps.filter(isMap)
    : undefined;
}

function importedBy(task: Sourced | undefined, place: Place): string | undefined {
  const [, given] =
    task?.entries().find(([key]) => ["import_tasks", "include"].includes(shortName(key))) ?? [];
  const path = textOf((given?.get("file") ?? given)?.value);
  try {
    return path === undefined ? undefined : requireFile(path, "tasks", place).path;
  } catch (error) {
    if (error instanceof Gap) return undefined;
    throw error;
  }
}

function namesIn(field: Value | undefined): string[] {
  return [field ?? []].flat().flatMap((it) => textOf(it) ?? []);
}

/** tend runs each handler once and in order. Those that notify each other stay as they are. */
function notifiersFirst(handlers: Step[]): Step[] {
  const ordered: Step[] = [];
  const waiting = [...handlers];
  const isDueLater = (handler: Step): boolean =>
    waiting.some(
      (it) =>
        it !== handler && namesIn(it.get("notify")).includes(textOf(handler.get("name")) ?? ""),
    );
  while (waiting.length > 0) {
    const next = waiting.findIndex((it) => !isDueLater(it));
    ordered.push(...waiting.splice(Math.max(0, next), 1));
  }
  return ordered;
}
