import { Registry } from "../runtime/builtin.ts";
import { RESULT_TESTS } from "./results.ts";
import { TYPE_TESTS } from "./types.ts";
import { VALUE_TESTS } from "./values.ts";
import { VERSION_TESTS } from "./versions.ts";

export const TESTS = new Registry(TYPE_TESTS, VALUE_TESTS, RESULT_TESTS, VERSION_TESTS);
