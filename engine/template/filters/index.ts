import { Registry } from "../runtime/builtin.ts";
import { ADDRESS_FILTERS } from "./addresses.ts";
import { COMMENT_FILTERS } from "./comment.ts";
import { ENCODING_FILTERS } from "./encoding.ts";
import { FORMAT_FILTERS } from "./formats.ts";
import { LIST_FILTERS } from "./lists.ts";
import { LOGIC_FILTERS } from "./logic.ts";
import { MAP_FILTERS } from "./maps.ts";
import { NUMBER_FILTERS } from "./numbers.ts";
import { ORDERING_FILTERS } from "./ordering.ts";
import { PATH_FILTERS } from "./paths.ts";
import { PATTERN_FILTERS } from "./patterns.ts";
import { RANDOM_FILTERS } from "./random.ts";
import { TEXT_FILTERS } from "./text.ts";
import { selectionFilters } from "./selection.ts";
import { URL_FILTERS } from "./urls.ts";

export const FILTERS: Registry = new Registry(
  ADDRESS_FILTERS,
  COMMENT_FILTERS,
  ENCODING_FILTERS,
  FORMAT_FILTERS,
  LIST_FILTERS,
  LOGIC_FILTERS,
  MAP_FILTERS,
  NUMBER_FILTERS,
  ORDERING_FILTERS,
  PATH_FILTERS,
  PATTERN_FILTERS,
  RANDOM_FILTERS,
  TEXT_FILTERS,
  URL_FILTERS,
  selectionFilters((name) => FILTERS.require("filter", name)),
);
