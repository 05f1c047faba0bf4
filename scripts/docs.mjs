// Writes the manual's reference pages, into the folder that is named or else docs/reference,
// and the chart of the benchmarks.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { format, resolveConfig } from "prettier";
import { allKinds } from "../apis/kinds/index.ts";
import { referenceFiles } from "../cli/reference/markdown.ts";
import { allPages } from "../cli/reference/pages.ts";
import { MODULES } from "../modules/index.ts";
import { chartOf } from "./chart.mjs";
import { ROOT } from "./project.mjs";

const REFERENCE = join(ROOT, "docs", "reference");
const folder = process.argv[2] ?? REFERENCE;
const style = await resolveConfig(join(REFERENCE, "README.md"));

if (folder === REFERENCE) rmSync(REFERENCE, { recursive: true, force: true });
for (const [path, text] of referenceFiles(allPages(allKinds(), [...MODULES]))) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), await format(text, { ...style, parser: "markdown" }));
}

if (folder === REFERENCE) {
  const figures = readFileSync(join(ROOT, "docs", "performance.md"), "utf8");
  writeFileSync(join(ROOT, "docs", "performance.svg"), chartOf(figures));
}
