import { ADDRESS_TESTS } from "./addresses.ts";
import { RESULT_TESTS } from "./results.ts";
import { TYPE_TESTS } from "./types.ts";
import { VALUE_TESTS } from "./values.ts";
import { VERSION_TESTS } from "./versions.ts";

export const TEST_TABLES = [ADDRESS_TESTS, RESULT_TESTS, TYPE_TESTS, VALUE_TESTS, VERSION_TESTS];
