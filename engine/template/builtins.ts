// All filters and tests. They meet here because some of each name others.
import { FILTER_TABLES } from "./filters/index.ts";
import { selectionFilters } from "./filters/selection.ts";
import { REFUSED_FILTERS, REFUSED_TESTS } from "./refusals.ts";
import { Catalogue } from "./runtime/builtin.ts";
import { asText } from "./runtime/expect.ts";
import { TEST_TABLES } from "./tests/index.ts";

export const TESTS: Catalogue = new Catalogue("test", REFUSED_TESTS, ...TEST_TABLES, {
  filter: ["value", (name) => FILTERS.has(asText(name))],
  test: ["value", (name) => TESTS.has(asText(name))],
});

export const FILTERS: Catalogue = new Catalogue(
  "filter",
  REFUSED_FILTERS,
  ...FILTER_TABLES,
  selectionFilters((name) => FILTERS.require(name), TESTS),
);
