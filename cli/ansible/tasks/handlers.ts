// Lists of handlers, and what tasks notify.
import type { Sourced } from "../../../apis/values/source.ts";
import { quoted, textOf, type Value } from "../../../apis/values/value.ts";
import type { Step } from "../modules/converter.ts";
import { noteDifference, siteOf, type Place } from "../place.ts";
import { END, remarkAt, setRemark } from "../remarks.ts";
import { translate } from "../templates/index.ts";
import { spreadHandlers } from "./handler-groups.ts";

const ROLE_PREFIX = /^[\w.-]+ : /;

export function notifyOf(written: Sourced | undefined, place: Place): Value | undefined {
  if (!written || written.value === null) return undefined;
  const given = [translate(written, siteOf(place, written.at))].flat();
  const names = given.map((it) => textOf(it)?.replace(ROLE_PREFIX, "") ?? "");
  place.contents.own.notified.push(...names.map((name) => ({ name, at: written.at })));
  return names.length > 1 ? names : names[0];
}

export function convertHandlers(list: Sourced | undefined, around: Place): Step[] {
  const place = { ...around, isHandler: true };
  const handlers = spreadHandlers(list, place);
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
