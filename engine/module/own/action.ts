// A user's action or query, on the interface of the built-in ones.
import { fromPlain } from "../../../apis/values/plain.ts";
import { isMap, type ValueMap } from "../../../apis/values/value.ts";
import type { Action } from "../module.ts";
import { refuseInDoubt } from "../query.ts";
import { asJson, callOnHost, callToRead, textFrom } from "./calls.ts";
import type { Program } from "./program.ts";

export function actionOf(name: string, program: Program): Action & { type: "action" } {
  return {
    type: "action",
    isQuery: () => false,
    describe: (spec) =>
      program.has("describe") ? textFrom(program, "describe", spec) : `perform ${name}`,
    async guard(spec, host) {
      if (!program.has("isDone")) return undefined;
      const isDone = await callToRead(program, "isDone", [spec], host);
      if (typeof isDone !== "boolean") throw program.misuse("isDone", "true or false");
      return isDone ? { values: new Map() } : undefined;
    },
    async perform(spec, host) {
      const result = await callOnHost(program, "perform", [spec], host);
      return { values: valuesOf(result ?? {}, program, "perform") };
    },
  };
}

export function queryOf(name: string, program: Program): Action & { type: "action" } {
  return {
    type: "action",
    isQuery: () => true,
    describe: () => `ask ${name}`,
    async perform(spec, host) {
      refuseInDoubt(host);
      const result = await callToRead(program, "ask", [spec], host);
      return { values: valuesOf(result, program, "ask") };
    },
  };
}

function valuesOf(result: unknown, program: Program, method: string): ValueMap {
  const values = fromPlain(asJson(result, program, method));
  if (isMap(values)) return values;
  throw program.misuse(method, "an object");
}
