// Add a case with only its "template" to test/engine/template/ansible-cases.json, then run:
//   npx tsx test/ansible/templates/record.ts && npm run format
import { writeFileSync } from "node:fs";
import { tryBoth } from "./compare.ts";
import { readSuite } from "./written.ts";

const { url, suite, surroundings, cases } = readSuite("ansible-cases.json");
const recorded = tryBoth(cases, surroundings).map(({ ansible }, index) => {
  const { template, isParameter } = suite.cases[index]!;
  return { template, isParameter, output: ansible.text, error: ansible.error && true };
});
// The variables keep their own text, because JSON.stringify would reorder keys such as "10".
const rest = JSON.stringify({ ...suite, vars: undefined, cases: recorded });
writeFileSync(url, `{"vars": ${surroundings.vars}, ${rest.slice(1)}`);
