import { expect, test } from "vitest";
import { formatDot, formatMermaid } from "../../cli/output/graph-languages.ts";
import { formatTree } from "../../cli/output/graph-tree.ts";

const blank = { namespace: "default", description: "", phase: "", health: "", environment: "" };
const node = (kind: string, name: string) => ({
  ...blank,
  id: `${kind}/default/${name}`,
  kind,
  name,
});

function chainOf(nodes: ReturnType<typeof node>[]) {
  const edges = nodes
    .slice(1)
    .map(({ id }, at) => ({ from: nodes[at]!.id, to: id, relation: "dependsOn" }));
  return { root: nodes[0]!.id, nodes, edges, truncated: false };
}

test("a name stays a label in DOT and Mermaid, whatever is in it", () => {
  const graph = chainOf([node("Resource", "end"), node("External", 'a"]; b\\N <i>&lt;`')]);
  expect(formatDot(graph).slice(3, -1)).toEqual([
    '  n0 [label="resource/end"];',
    '  n1 [label="external/a\\"]; b\\\\N <i>&amp;lt;`", style=dashed];',
    '  n0 -> n1 [label="dependsOn"];',
  ]);
  expect(formatMermaid(graph)[2]).toBe(
    '  n1(["external/a#34;#93;#59; b#92;N #60;i#62;#38;lt#59;#96;"])',
  );
});

test("a tree of a long chain shows every link, and stays narrow", () => {
  const lines = formatTree(
    chainOf(Array.from({ length: 20_000 }, (_, at) => node("Resource", `r${at}`))),
    "needs",
  );
  expect(lines.filter((line) => line.includes("└─"))).toHaveLength(19_999);
  expect(lines.every(({ length }) => length < 130)).toBe(true);
});
