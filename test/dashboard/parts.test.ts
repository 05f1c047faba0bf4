import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { noSteps } from "../../apis/report.ts";
import { RecentRequests } from "../../daemon/ingress/routing/recent-requests.ts";
import { seriesOf } from "../../daemon/services/request-counts.ts";
import { jsonToYaml } from "../../web/views/objects/yaml.ts";
import { layOut } from "../../web/views/runs/layout.ts";

const SEEDED = { seed: 1, numRuns: 100 };

function ended(names: string[]) {
  const steps = names.map((name) => ({ name, status: "changed" as const }));
  return { ...noSteps(), status: "succeeded" as const, steps };
}

function picture(nodes: Record<string, object>) {
  const { columns, rows } = layOut(new Map(Object.entries(nodes)));
  const marks = rows.map(({ cells }) =>
    columns.map((_, at) => cells[at]?.status[0] ?? ".").join(""),
  );
  return [columns.join(), ...marks];
}

test("steps line up across nodes that differ in handlers, loops and paths", () => {
  expect(
    picture({
      web: ended(["file /a.conf", "user", "user", "restart web", "verify"]),
      db: ended(["file /b.conf", "user", "restart db", "verify"]),
      broken: ended(["file /c.conf"]),
      busy: { ...ended([]), status: "running", changed: 1, skipped: 1, currentStep: "user" },
    }),
  ).toEqual([
    "file /a.conf,user,restart db,user,restart web,verify",
    ...["cc.ccc", "ccc..c", "c.....", "ddr..."],
  ]);
});

test("each node's row has all of its steps, in its order", () => {
  const names = fc.array(fc.constantFrom("a", "b", "c", "", "file /x", "file /y", "n1"));
  const property = fc.property(fc.array(names, { maxLength: 5 }), (lists) => {
    const { rows } = layOut(new Map(lists.map((it, index) => [`n${index}`, ended(it)])));
    expect(rows.map(({ cells }) => cells.flatMap((cell) => cell!.name))).toEqual(lists);
  });
  fc.assert(property, SEEDED);
});

test("a manifest's YAML means what its JSON does", () => {
  const tricky = fc.constantFrom(
    "true",
    "1.10",
    "null",
    "0x1f",
    "a: b",
    "a ",
    " a\n b\n",
    "1e3",
    "",
  );
  const text = fc.oneof(tricky, fc.string({ unit: "binary-ascii" }));
  const value = fc.dictionary(text, fc.oneof(text, fc.array(text), fc.jsonValue({ maxDepth: 2 })));
  const property = fc.property(value, (it) => {
    const json = JSON.stringify(it, null, 2);
    expect(JSON.stringify(parse(jsonToYaml(json)))).toBe(JSON.stringify(JSON.parse(json)));
  });
  fc.assert(property, SEEDED);
});

test("requests are kept for a quarter of an hour, also if the clock is set back", () => {
  const recent = new RecentRequests();
  for (let second = 0; second < 3600; second++)
    recent.count("1.0", second % 5 === 0, second * 1000);
  expect(recent.history).toHaveLength(181);
  const [series] = seriesOf([...recent.history, ...recent.history], 539);
  expect([series.requests, series.errors]).toEqual([Array(180).fill(10), Array(180).fill(2)]);

  recent.count("1.0", false, 0);
  expect(recent.history).toEqual([{ interval: 0, version: "1.0", requests: 1, errors: 0 }]);
});
