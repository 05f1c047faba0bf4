import { Registry } from "../runtime/builtin.ts";
import { TYPE_TESTS } from "./types.ts";

export const TESTS = new Registry(TYPE_TESTS);
