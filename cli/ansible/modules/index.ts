// Every module of Ansible's that has a counterpart. Control flow, such as includes, is in tasks/.
import type { Converter } from "./converter.ts";

const ALL: Converter[] = [
  // The language

  // Commands

  // Files

  // The system
];

export const CONVERTERS = new Map(
  ALL.flatMap((converter) => converter.names.map((name) => [name, converter] as const)),
);
