// The written cases, which `npm test` checks against their recorded results.
import { readFileSync } from "node:fs";
import { decodeMap, encodeValue } from "../../../apis/values/codec.ts";
import type { Case, Surroundings } from "./compare.ts";

interface Written {
  template: string;
  isParameter?: boolean;
  output?: string;
}

export function readSuite(name: string) {
  const url = new URL(`../../engine/template/${name}`, import.meta.url);
  const text = readFileSync(url, "utf8");
  const suite: { cases: Written[]; files?: Record<string, string> } = JSON.parse(text);
  const surroundings: Surroundings = {
    vars: encodeValue(decodeMap(text).get("vars")!),
    files: suite.files,
  };
  const cases = suite.cases.map(({ template, isParameter }): Case => ({
    use: isParameter ? "parameter" : "file",
    source: template,
  }));
  return { url, suite, surroundings, cases };
}
