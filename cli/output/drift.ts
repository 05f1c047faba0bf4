import type { Drift } from "../../apis/drift.ts";
import { paintDiff } from "./run-text.ts";
import { paintStatus } from "./status-words.ts";
import { formatTable } from "./table.ts";
import { indent, oneLine } from "./terminal.ts";

export function formatDrift(
  items: (Drift & { node: string })[],
  nodesAsked: number,
  style: { showsDiffs: boolean; showsNamespaces: boolean },
): string[] {
  if (items.length === 0)
    return [`No drift on ${nodesAsked} ${nodesAsked === 1 ? "node" : "nodes"}.`];
  const rows = items.map(({ node, namespace, taskBook, status, kind, id, step, note }) => [
    node,
    style.showsNamespaces ? `${namespace}/${taskBook}` : taskBook,
    paintStatus(status),
    oneLine(kind === "path" ? id : `${kind} ${id}`).trim() || "-",
    oneLine(step) || "-",
    oneLine(note ?? ""),
  ]);
  const [header = "", ...lines] = formatTable(
    ["NODE", "TASKBOOK", "STATUS", "RESOURCE", "STEP", "NOTE"],
    rows,
  );
  const withDiffs = lines.flatMap((line, index) => {
    const diff = style.showsDiffs ? items[index]?.diff : undefined;
    return diff ? [line, indent(paintDiff(diff), 4)] : [line];
  });
  return [header, ...withDiffs];
}
