import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { labelled } from "../../parts/labelled.ts";
import { StatusIcon, toneOf } from "../../parts/status.tsx";
import { ROW_HEIGHT, WHOLE_NODE } from "./geometry.ts";
import type { Row } from "./layout.ts";

/** Nearly all cells have one of these, and the style sheet draws them for far less than an icon. */
const COMMON = ["", "unchanged", "changed", "skipped"];

/** The grid handles its clicks. `cursor` and `chosen` are columns, if they are in this row. */
export function GridRow(props: {
  row: Row;
  index: number;
  columns: string[];
  shown: number[];
  cursor?: number;
  chosen?: number;
}): VNode {
  const { row, index, columns, shown, cursor, chosen } = props;
  return useMemo(() => {
    const { node, report, cells } = row;
    const placed = (column: number): object => ({
      id: column === cursor ? "cursor" : undefined,
      "aria-colindex": column + 2,
      "aria-selected": column === chosen,
      "data-node": node,
      "data-column": column,
    });
    return (
      <div role="row" aria-rowindex={index + 2} style={{ top: `${index * ROW_HEIGHT}px` }}>
        <div role="rowheader" {...labelled(`${node}: ${report.status}`)} {...placed(WHOLE_NODE)}>
          <StatusIcon of={report.status} />
          <span>{node}</span>
        </div>
        {shown.map((column) => {
          const { name = columns[column] ?? "", status = "" } = cells[column] ?? {};
          const lack = report.status === "running" ? "no word yet" : "not run";
          return (
            <div
              key={column}
              role="gridcell"
              class={status && `${toneOf(status)} ${status}`}
              {...labelled(`${name} on ${node}: ${status || lack}`)}
              {...placed(column)}
            >
              {!COMMON.includes(status) && <StatusIcon of={status} />}
            </div>
          );
        })}
      </div>
    );
  }, [row, index, shown[0], shown.length, cursor, chosen]);
}
