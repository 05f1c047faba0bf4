import { Registry } from "../runtime/builtin.ts";
import { LOGIC_FILTERS } from "./logic.ts";

export const FILTERS = new Registry(LOGIC_FILTERS);
