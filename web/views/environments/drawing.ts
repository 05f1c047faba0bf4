import { graphlib, layout } from "@dagrejs/dagre";
import type { Part } from "./parts.ts";

export const BOX = { width: 188, height: 76 };
const SPACING = { nodesep: 20, ranksep: 56, edgesep: 14, marginx: 24, marginy: 36 };

interface Point {
  x: number;
  y: number;
}

interface Drawing {
  width: number;
  height: number;
  /** Of each part, in their order. */
  centres: Point[];
  arrows: { from: string; to: string; path: string }[];
}

export function draw(parts: Part[]): Drawing {
  const graph = new graphlib.Graph().setGraph({ rankdir: "LR", ...SPACING });
  // The library keeps ids as keys of plain objects, where a name such as "constructor" is taken.
  const keys = new Map(parts.map(({ id }, index) => [id, `part-${index}`]));
  const keyOf = (id: string): string => keys.get(id) ?? "";
  const links = parts.flatMap(({ id, needs }) => needs.map((to) => ({ from: id, to })));
  for (const { id } of parts) graph.setNode(keyOf(id), { ...BOX });
  for (const { from, to } of links) graph.setEdge(keyOf(from), keyOf(to), {});
  layout(graph);

  const centreOf = (id: string): Point => graph.node(keyOf(id)) as Point;
  const arrows = links.map(({ from, to }) => {
    const { points } = graph.edge(keyOf(from), keyOf(to)) as { points: Point[] };
    const [start, end] = [centreOf(from), centreOf(to)];
    return { from, to, path: pathOf(start, points.slice(1, -1), end) };
  });
  const { width, height } = graph.graph() as Drawing;
  return { width, height, centres: parts.map(({ id }) => centreOf(id)), arrows };
}

/** Level where it passes a column of boxes, and curved between columns. It ends in a head. */
function pathOf(start: Point, bends: Point[], end: Point): string {
  const half = BOX.width / 2;
  const passes = bends.filter((_, index) => index % 2 === 1);
  let at = { x: start.x + half, y: start.y };
  let path = `M${at.x},${at.y}`;
  for (const { x, y } of [...passes, end]) {
    const [left, middle] = [x - half - 2, (at.x + x - half) / 2 - 4];
    path += `C${middle},${at.y} ${middle},${y} ${left - 6},${y}H${left}`;
    at = { x: x + half, y };
    if (x !== end.x) path += `H${at.x}`;
  }
  return `${path}m-5,-4l5,4l-5,4`;
}
