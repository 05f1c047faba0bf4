// Nodes by steps. Only the cells in view are drawn, so its size does not matter.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { indexesIn, useViewport } from "../../parts/use-viewport.ts";
import {
  MARGIN,
  ROW_HEIGHT,
  sizesFor,
  SLANT_ROOM,
  stepFor,
  WHOLE_NODE,
  within,
} from "./geometry.ts";
import { GridRow } from "./grid-row.tsx";
import type { Grid, Row } from "./layout.ts";

const LONGEST_HEADING = 20;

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
  const shown = indexesIn(view.left, view.width - nameWidth, cellWidth, columns.length);

  const choose = (spot: Spot): void => {
    setCursor(spot);
    onChoose(spot);
  };
  const onClick = ({ target }: MouseEvent): void => {
    const { node, column } = (target as Element).closest<HTMLElement>("[data-node]")?.dataset ?? {};
    if (node !== undefined) choose({ node, column: Number(column) });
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
    const right = left + cellWidth + (isSlanted ? SLANT_ROOM : MARGIN);
    element.scrollTo(
      within(element.scrollLeft, right + nameWidth - view.width, left),
      within(element.scrollTop, top + ROW_HEIGHT - bodyHeight, top),
    );
  }, [cursor, view.width]);

  return (
    <div
      ref={scroller}
      class={isSlanted ? "grid card slanted" : "grid card"}
      style={{
        "--width": `${width}px`,
        "--name": `${nameWidth}px`,
        "--cell": `${cellWidth}px`,
        "--row": `${ROW_HEIGHT}px`,
        "--passed": `${(shown[0] ?? 0) * cellWidth}px`,
      }}
      role="grid"
      aria-label="Nodes by steps"
      aria-rowcount={rows.length + 1}
      aria-colcount={columns.length + 1}
      aria-activedescendant="cursor"
      tabIndex={0}
      data-item
      onClick={onClick}
      onKeyDown={onKeyDown}
    >
      <div role="row" class="grid-head" aria-rowindex={1}>
        <div role="columnheader" class="corner">
          Node
        </div>
        {shown.map((column) => (
          <div key={column} role="columnheader" aria-colindex={column + 2}>
            <span title={columns[column]}>{headingOf(columns[column] ?? "")}</span>
          </div>
        ))}
      </div>
      <div role="rowgroup" style={{ height: `${rows.length * ROW_HEIGHT}px` }}>
        {indexesIn(view.top, view.height, ROW_HEIGHT, rows.length).map((index) => {
          const row = rows[index] as Row;
          return (
            <GridRow
              key={row.node}
              {...{ row, index, columns, shown }}
              cursor={index === cursorRow ? cursorColumn : undefined}
              chosen={row.node === chosen?.node ? chosen.column : undefined}
            />
          );
        })}
      </div>
    </div>
  );
}

/** Paths differ at their ends, which is where a heading would be cut. */
function headingOf(step: string): string {
  return step.length > LONGEST_HEADING ? step.replace(/(?<=\s)\/\S+(?=\/[^\s/])/g, "…") : step;
}
