// A graph as two trees: what an object needs, and what needs it.
import type { Graph, GraphEdge, GraphNode } from "../../apis/graph.ts";
import { paintStatus } from "./status-words.ts";
import { colors, oneLine } from "./terminal.ts";

/** Deeper than this a chain goes on at the margin, or its lines would be mostly indentation. */
const DEEPEST = 30;
/** These say no more than the tree itself does. */
const PLAIN_RELATIONS = ["dependsOn", "contains"];

type Way = "needs" | "neededBy";
type Branch = [id: string, relation: string];

export function formatTree(graph: Graph, only?: Way): string[] {
  const nodes = new Map(graph.nodes.map((node) => [node.id, node]));
  const root = nodes.get(graph.root);
  if (!root) return [];
  const section = (way: Way, title: string): string[] => {
    if (only && only !== way) return [];
    const lines = drawn(graph.root, branchesOf(graph, way), (id) => {
      const node = nodes.get(id);
      return node ? describe(node, root) : id;
    });
    return lines.length > 0
      ? [colors.bold(`${title}:`), ...lines]
      : [`${colors.bold(`${title}:`)} nothing`];
  };
  return [describe(root, root), ...section("needs", "Needs"), ...section("neededBy", "Needed by")];
}

export function standingOf({ phase, health }: GraphNode): string[] {
  return [phase, health === "unknown" ? "" : health].filter(Boolean);
}

function describe(node: GraphNode, root: GraphNode): string {
  const home = root.kind === "Environment" ? root.name : root.environment;
  const place =
    node.environment && (node.environment !== home || node === root)
      ? ` of ${node.environment}`
      : "";
  const namespace =
    node.namespace && node.namespace !== root.namespace ? ` in ${node.namespace}` : "";
  const name = `${node.kind.toLowerCase()}/${oneLine(node.name)}${place}${namespace}`;
  const description = node.description && colors.dim(oneLine(node.description));
  return [name, standingOf(node).map(paintStatus).join(", "), description]
    .filter(Boolean)
    .join("  ");
}

/** Of an Environment, only the Resources that no other of them needs hang from it directly. */
function branchesOf({ root, nodes, edges }: Graph, way: Way): Map<string, Branch[]> {
  const isPart = ({ from, relation }: GraphEdge): boolean =>
    from === root && relation === "contains";
  const isEnvironment = nodes[0]?.kind === "Environment";
  const parts = new Set(isEnvironment ? edges.filter(isPart).map(({ to }) => to) : []);
  const covered = new Set(edges.filter(({ from }) => parts.has(from)).map(({ to }) => to));
  const branches = new Map<string, Branch[]>();
  const add = (id: string, branch: Branch): unknown =>
    branches.get(id)?.push(branch) ?? branches.set(id, [branch]);
  for (const edge of edges) {
    const { from, to, relation } = edge;
    if (way === "needs") {
      if (!(isPart(edge) && covered.has(to))) add(from, [to, relation]);
    } else if (!parts.has(to)) {
      // Each Resource's line names its Environment already.
      if (to === root || !from.startsWith("Environment/")) add(to, [from, relation]);
    } else if (from !== root && !parts.has(from)) {
      add(root, [from, `needs ${to.slice(to.lastIndexOf("/") + 1)}`]);
    }
  }
  for (const own of branches.values())
    own.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return branches;
}

function drawn(
  root: string,
  branches: Map<string, Branch[]>,
  nameOf: (id: string) => string,
): string[] {
  const lines: string[] = [];
  const shown = new Set([root]);
  const postponed: string[] = [];
  const draw = (parent: string, margin: string, depth: number): void => {
    const own = branches.get(parent) ?? [];
    own.forEach(([id, relation], index) => {
      const isLast = index === own.length - 1;
      const hasMore = branches.has(id);
      const isRepeat = shown.has(id);
      const notes = [
        ...(PLAIN_RELATIONS.includes(relation) ? [] : [relation]),
        ...(hasMore && isRepeat ? ["shown elsewhere"] : []),
        ...(hasMore && !isRepeat && depth === DEEPEST ? ["goes on below"] : []),
      ];
      const note = notes.length > 0 ? colors.dim(` (${notes.join(", ")})`) : "";
      lines.push(`${margin}${isLast ? "└─ " : "├─ "}${nameOf(id)}${note}`);
      if (isRepeat || !hasMore) return;
      shown.add(id);
      if (depth === DEEPEST) postponed.push(id);
      else draw(id, `${margin}${isLast ? "   " : "│  "}`, depth + 1);
    });
  };
  draw(root, "", 0);
  for (const id of postponed) {
    lines.push(nameOf(id));
    draw(id, "", 0);
  }
  return lines;
}
