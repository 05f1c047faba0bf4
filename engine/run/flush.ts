// Runs the handlers that are owed.
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../apis/problem.ts";
import { misplacedFlush } from "../compile/handlers.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import { Frame } from "./frame.ts";
import type { Outcome } from "./outcome.ts";
import type { BoundHandler, Place } from "./place.ts";
import { Scope, type Globals } from "./scope.ts";
import type { Runner } from "./state.ts";

/** For `flushHandlers`. It throws at once if handlers cannot run at that place. */
export function flushMidway(runner: Runner, place: Place): () => Promise<Outcome | undefined> {
  if (place.isInHandler || place.written) {
    throw new Problem(misplacedFlush(place.isInHandler ? "handler" : "validate"));
  }
  return () => flush(runner, place);
}

/** Each runs once, in order, taking in those that the earlier ones notify. */
export async function flush(runner: Runner, from: Place): Promise<Outcome | undefined> {
  const { handlers, globals } = runner.run;
  try {
    for (;;) {
      const due = await whenReady(() => handlers.next());
      if (!due) return undefined;

      const { bound, doubt = from.doubt } = due;
      const lookups = new Set<string>();
      const frame = new Frame(bound.place.frame, new Map(), { onLookup: (it) => lookups.add(it) });
      const place = { ...bound.place, frame, doubt, deadline: from.deadline };
      const failure = await runner.runSteps([bound.handler.step], place);
      if (failure) return failure;

      const others = handlers.othersOwed(bound, due.doubt);
      const twins = await whenReady(() =>
        others.filter((other) => seeTheSame(lookups, bound, other, globals)),
      );
      handlers.remove([bound, ...twins].map(({ id }) => id));
    }
  } finally {
    handlers.endFlush();
  }
}

/** A file that is included twice has its handlers twice. They run once if they would do the same. */
function seeTheSame(
  names: ReadonlySet<string>,
  a: BoundHandler,
  b: BoundHandler,
  globals: Globals,
): boolean {
  const local = new Set([a, b].flatMap(({ place }) => place.frame?.names() ?? []));
  const valueIn = ({ place }: BoundHandler, name: string): unknown => {
    try {
      return new Scope(globals, place.frame).lookup(name);
    } catch (error) {
      if (error instanceof Problem || error instanceof Unknowable) return error.message;
      throw error;
    }
  };
  return [...names]
    .filter((name) => local.has(name))
    .every((name) => isDeepStrictEqual(valueIn(a, name), valueIn(b, name)));
}
