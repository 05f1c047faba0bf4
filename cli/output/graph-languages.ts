// A graph for Graphviz and for Mermaid. Names are only ever labels, so none can be taken for syntax.
import type { Graph, GraphEdge, GraphNode } from "../../apis/graph.ts";
import { standingOf } from "./graph-tree.ts";
import { oneLine } from "./terminal.ts";

export function formatDot(graph: Graph): string[] {
  const { nodes, edges } = numbered(graph);
  // Graphviz reads entities in a label, and has escapes of its own.
  const quoted = (lines: string[]): string =>
    `"${lines.map((it) => it.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;")).join("\\n")}"`;
  return [
    "digraph tend {",
    "  rankdir=LR;",
    "  node [shape=box, style=rounded];",
    ...nodes.map((node) => {
      const style = node.kind === "External" ? ", style=dashed" : "";
      return `  ${node.id} [label=${quoted(labelOf(node))}${style}];`;
    }),
    ...edges.map(({ from, to, relation }) => `  ${from} -> ${to} [label=${quoted([relation])}];`),
    "}",
  ];
}

export function formatMermaid(graph: Graph): string[] {
  const { nodes, edges } = numbered(graph);
  const escaped = (text: string): string =>
    text.replace(/[^\p{L}\p{N} ,./-]/gu, (character) => `#${character.codePointAt(0)};`);
  return [
    "flowchart LR",
    ...nodes.map((node) => {
      const label = `"${labelOf(node).map(escaped).join("<br>")}"`;
      return node.kind === "External" ? `  ${node.id}([${label}])` : `  ${node.id}[${label}]`;
    }),
    ...edges.map(({ from, to, relation }) => `  ${from} -->|${escaped(relation)}| ${to}`),
  ];
}

function numbered({ nodes, edges }: Graph): { nodes: GraphNode[]; edges: GraphEdge[] } {
  const ids = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const idOf = (id: string): string => ids.get(id) ?? "";
  return {
    nodes: nodes.map((node) => ({ ...node, id: idOf(node.id) })),
    edges: edges.map((edge) => ({ ...edge, from: idOf(edge.from), to: idOf(edge.to) })),
  };
}

function labelOf(node: GraphNode): string[] {
  return [`${node.kind.toLowerCase()}/${oneLine(node.name)}`, standingOf(node).join(", ")].filter(
    Boolean,
  );
}
