// Nodes by steps. Only the cells in view are drawn, so its size does not matter.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { StatusIcon, toneOf } from "../../parts/status.tsx";
import { indexesIn, useViewport } from "../../parts/use-viewport.ts";
import { MARGIN, ROW_HEIGHT, sizesFor, stepFor, within } from "./geometry.ts";
import type { Grid, Row } from "./layout.ts";

/** The column of the nodes' names. */
export const WHOLE_NODE = -1;

export interface Spot {
  node: string;
  column: number;
}

export function RunGrid(props: Grid & { chosen?: Spot; onChoose: (spot: Spot) => void }): VNode {
  const { columns, rows, chosen, onChoose } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const view = useViewport(scroller);
  const [cursor, setCursor] = useState(chosen);
  const cursorRow = Math.max(
    0,
    rows.findIndex(({ node }) => node === cursor?.node),
  );
  const cursorColumn = Math.min(cursor?.column ?? WHOLE_NODE, columns.length - 1);
  const { nameWidth, cellWidth, isSlanted, width } = sizesFor(props, view.width);
  const shownColumns = indexesIn(view.left, view.width - nameWidth, cellWidth, columns.length);
  const leftOf = (column: number): { left: string } => ({
    left: `${nameWidth + column * cellWidth}px`,
  });

  const choose = (spot: Spot): void => {
    setCursor(spot);
    onChoose(spot);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const isOpening = event.key === "Enter" || event.key === " ";
    const [down, across] = isOpening ? [0, 0] : (stepFor(event, view.height) ?? []);
    if (down === undefined || across === undefined) return;
    event.preventDefault();
    const node = rows[within(cursorRow + down, 0, rows.length - 1)]?.node ?? "";
    const column = within(cursorColumn + across, WHOLE_NODE, columns.length - 1);
    (isOpening ? choose : setCursor)({ node, column });
  };
  // The cursor is brought into view when it moves, and when the panel takes room away.
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !cursor || view.width === 0) return;
    const bodyHeight = view.height - (element.firstElementChild?.clientHeight ?? 0) - 2 * MARGIN;
    const [top, left] = [cursorRow * ROW_HEIGHT, cursorColumn * cellWidth];
    element.scrollTo(
      within(element.scrollLeft, left + cellWidth + nameWidth + MARGIN - view.width, left),
      within(element.scrollTop, top + ROW_HEIGHT - bodyHeight, top),
    );
  }, [cursor, view.width]);

  const cellOf = (row: Row, index: number, column: number): object => ({
    id: index === cursorRow && column === cursorColumn ? "cursor" : undefined,
    "aria-colindex": column + 2,
    "aria-selected": row.node === chosen?.node && column === chosen.column,
    onClick: () => choose({ node: row.node, column }),
  });
  return (
    <div
      ref={scroller}
      class={isSlanted ? "grid card slanted" : "grid card"}
      style={{
        "--cell": `${cellWidth}px`,
        "--name": `${nameWidth}px`,
        "--row": `${ROW_HEIGHT}px`,
      }}
      role="grid"
      aria-label="Nodes by steps"
      aria-rowcount={rows.length + 1}
      aria-colcount={columns.length + 1}
      aria-activedescendant="cursor"
      tabIndex={0}
      data-item
      onKeyDown={onKeyDown}
    >
      <div role="row" class="grid-head" aria-rowindex={1} style={{ width: `${width}px` }}>
        <div role="columnheader" class="corner">
          Node
        </div>
        {shownColumns.map((column) => (
          <div key={column} role="columnheader" aria-colindex={column + 2} style={leftOf(column)}>
            <span title={columns[column]}>{columns[column]}</span>
          </div>
        ))}
      </div>
      <div role="rowgroup" style={{ width: `${width}px`, height: `${rows.length * ROW_HEIGHT}px` }}>
        {indexesIn(view.top, view.height, ROW_HEIGHT, rows.length).map((index) => {
          const row = rows[index] as Row;
          const { node, report, cells } = row;
          return (
            <div
              key={node}
              role="row"
              aria-rowindex={index + 2}
              style={{ top: `${index * ROW_HEIGHT}px` }}
            >
              <div
                role="rowheader"
                {...labelled(`${node}: ${report.status}`)}
                {...cellOf(row, index, WHOLE_NODE)}
              >
                <StatusIcon of={report.status} />
                <span>{node}</span>
              </div>
              {shownColumns.map((column) => {
                const { name = columns[column], status = "" } = cells[column] ?? {};
                return (
                  <div
                    key={column}
                    role="gridcell"
                    class={status && `${toneOf(status)} ${status}`}
                    style={leftOf(column)}
                    {...labelled(`${name ?? ""} on ${node}: ${status || "not run"}`)}
                    {...cellOf(row, index, column)}
                  >
                    {status && <StatusIcon of={status} />}
                  </div>
                );
              })}
            </div>
          );
        })}
      </div>
    </div>
  );
}

function labelled(label: string): object {
  return { "aria-label": label, title: label };
}
