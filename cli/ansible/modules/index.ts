// Every module of Ansible's that has a counterpart. Control flow, such as includes, is in tasks/.
import type { Converter } from "./converter.ts";
import { assert, debug, fail } from "./messages.ts";
import { meta } from "./meta.ts";
import { setFact } from "./set-fact.ts";

const ALL: Converter[] = [
  // The language
  setFact,
  debug,
  assert,
  fail,
  meta,

  // Commands

  // Files

  // The system
];

export const CONVERTERS = new Map(
  ALL.flatMap((converter) => converter.names.map((name) => [name, converter] as const)),
);
