// A user's resource, on the interface of the built-in ones.
import { isDeepStrictEqual } from "node:util";
import type { Plain } from "../../../apis/values/plain.ts";
import type { Host } from "../host.ts";
import type { ResourceModule } from "../module.ts";
import { Unknowable } from "../overlay.ts";
import type { Change, ResourceKind } from "../resource.ts";
import { asJson, callOnHost, callToRead, linesFrom, textFrom } from "./calls.ts";
import type { Program } from "./program.ts";

/** The kind of the built-in modules that manage files. */
const PATHS = { name: "path", read: () => null };

export function resourceOf(
  name: string,
  program: Program,
): Pick<ResourceModule, "type" | "kind" | "claims" | "want"> {
  return {
    type: "resource",
    kind: kindOf(name, program),
    claims(spec) {
      const wish = asJson(spec, program, "id");
      const part = program.has("part") ? textFrom(program, "part", wish) : "whole";
      return [{ id: textFrom(program, "id", wish), part, wish }];
    },
    want: (wish, current) => asJson(program.call("want", [wish, current]), program, "want"),
  };
}

function kindOf(name: string, program: Program): ResourceKind {
  const watched = (id: string): string[] =>
    program.has("watched") ? linesFrom(program, "watched", id) : [];
  return {
    // No built-in kind has a colon in its name.
    name: `own:${name}`,
    async read(id, host) {
      if (host.forecast.hasChanges) refusePlanned(watched(id), host);
      return asJson((await callToRead(program, "read", [id], host)) ?? null, program, "read");
    },
    async write({ id, before, after }, host) {
      await callOnHost(program, "write", [{ id, before, after }], host);
    },
    view: ({ id, before, after }) => ({
      lines: program.has("view")
        ? linesFrom(program, "view", { id, before, after })
        : differences(name, { id, before, after } as Change<Plain>),
    }),
    doubtOf: ({ id }) => `depends on ${name} ${id}, which a plan does not write`,
    watched,
  };
}

/** It would read the file as it is, and not as the plan would have left it. */
function refusePlanned(paths: string[], host: Host): void {
  const planned = paths.find((path) => host.overlay(PATHS).get(path) !== undefined);
  if (planned !== undefined) throw new Unknowable(`depends on the change to ${planned} above`);
}

function differences(name: string, { id, before, after }: Change<Plain>): string[] {
  const shown = (state: Plain | undefined): string =>
    state === undefined ? "(none)" : JSON.stringify(state);
  if (before === null) return [`new ${name} ${id}: ${shown(after)}`];
  if (after === null) return [`remove ${name} ${id}: ${shown(before)}`];
  if (!hasFields(before) || !hasFields(after)) {
    return [`${name} ${id}: ${shown(before)} -> ${shown(after)}`];
  }
  return Object.keys({ ...before, ...after })
    .filter((key) => !isDeepStrictEqual(before[key], after[key]))
    .map((key) => `${key} of ${name} ${id}: ${shown(before[key])} -> ${shown(after[key])}`);
}

function hasFields(state: Plain): state is Record<string, Plain> {
  return typeof state === "object" && !Array.isArray(state);
}
