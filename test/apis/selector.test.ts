import fc from "fast-check";
import { expect, test } from "vitest";
import { Fleet, SPECIFICITY } from "../../apis/fleet.ts";
import {
  LABEL_KEY,
  LABEL_VALUE,
  parseSelector,
  readSelector,
  selects,
} from "../../apis/selector.ts";
import { awkwardText, SEEDED } from "./arbitraries.ts";

const key = fc.constantFrom("role", "in", "example.com/tier", "constructor");
const value = fc.constantFrom("web", "1.10", "a:b", "");
const labels = fc.array(fc.tuple(key, value), { maxLength: 4 }).map((pairs) => new Map(pairs));

/** A clause as text, beside what it means. */
const clause = fc
  .tuple(key, value, value, fc.constantFrom("", " "))
  .chain(([k, a, b, gap]) =>
    fc.constantFrom(
      { text: k, holds: (has) => has.has(k) },
      { text: `!${gap}${k}`, holds: (has) => !has.has(k) },
      { text: `${k}${gap}=${gap}${a}`, holds: (has) => has.get(k) === a },
      { text: `${k}==${a}`, holds: (has) => has.get(k) === a },
      { text: `${k}${gap}!=${gap}${a}`, holds: (has) => has.get(k) !== a },
      { text: `${k} in${gap}(${a},${gap}${b})`, holds: (has) => [a, b].includes(has.get(k)) },
      { text: `${k} notin (${a},${b})`, holds: (has) => ![a, b].includes(has.get(k)) },
    ),
  );

test("a selector holds when all of its clauses do", () => {
  const agrees = fc.property(fc.array(clause, { maxLength: 3 }), labels, (clauses, has) => {
    const selector = parseSelector(clauses.map(({ text }) => text).join(", "));
    expect(selects(selector, Object.fromEntries(has))).toBe(clauses.every((c) => c.holds(has)));
  });
  fc.assert(agrees, SEEDED);
});

test.each(["", " ", "a=b,", "=b", "a=b c", "a===b", "a in (x", "a in x", "a in (x))", "!a=b"])(
  "refuses %j",
  (text) => {
    expect(readSelector(text)).toBeUndefined();
  },
);

test("any text is a selector, or is refused in a few words", () => {
  const piece = fc.oneof(awkwardText(1), fc.constantFrom(..."a=!(),", " in ", " notin "));
  const isWithstood = fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
    const text = `a${pieces.join("")}`;
    const selector = readSelector(text);
    if (!selector) expect(() => parseSelector(text)).toThrow(/^.{1,600} is not a label selector$/s);
    for (const { key, values = [] } of selector ?? []) {
      expect([LABEL_KEY.test(key), ...values.map((it) => LABEL_VALUE.test(it))]).not.toContain(
        false,
      );
    }
  });
  fc.assert(isWithstood, { ...SEEDED, numRuns: 1000 });
});

test("a selector has room for thousands of names, and not for millions", () => {
  const among = (count) => `host in (${"web-01,".repeat(count)}db)`;
  expect(selects(parseSelector(among(5000)), { host: "db" })).toBe(true);
  expect(() => parseSelector(among(1e6))).toThrow(/^.{1,200}$/);
});

const nodes = [
  { name: "n2", address: "", labels: { role: "web" } },
  { name: "n1", address: "", labels: { role: "db" } },
  { name: "n3", address: "", labels: {} },
];
const fleet = Fleet.withGroups(nodes, [["web", { selector: parseSelector("role=web") }]]);

test.each([
  [{ all: true }, ["n1", "n2", "n3"]],
  [{ all: false }, []],
  [{ groups: ["web", "unknown"], nodes: ["n3", "gone"] }, ["n2", "n3"]],
  [{ selector: parseSelector("role!=web") }, ["n1", "n3"]],
])("the target %j is the union of its fields", (target, names) => {
  expect(fleet.resolve(target)).toEqual(names);
});

test("the narrowest field that names a node counts", () => {
  const target = { all: true, groups: ["web"], nodes: ["n1"] };
  const { named, group, all } = SPECIFICITY;
  expect(fleet.nodes.map((node) => fleet.specificity(target, node))).toEqual([named, group, all]);
});

test("a group's members are sorted", () => {
  const { groups } = Fleet.withMembers(nodes, [["web", ["n2", "n1"]]]);
  expect([...groups.get("web")!]).toEqual(["n1", "n2"]);
});
