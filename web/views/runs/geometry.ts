// The measures of the run grid, in pixels, and how keys move in it.
import type { Grid } from "./layout.ts";

export const ROW_HEIGHT = 32;
const NAME_WIDTH = { least: 96, most: 260, padding: 52, ofLetter: 8 };
/** Below `level`, the names of steps are set at a slant, and need room on the right. */
const CELL_WIDTH = { least: 32, slanted: 48, level: 80, most: 150 };
export const SLANT_ROOM = 96;
/** The column of the nodes' names. */
export const WHOLE_NODE = -1;
export const MARGIN = 6;

interface Sizes {
  nameWidth: number;
  cellWidth: number;
  isSlanted: boolean;
  width: number;
}

export function sizesFor({ columns, rows }: Grid, viewWidth: number): Sizes {
  const { padding, ofLetter } = NAME_WIDTH;
  const letters = rows.reduce((most, { node }) => Math.max(most, node.length), 0);
  const nameWidth = within(padding + letters * ofLetter, NAME_WIDTH.least, NAME_WIDTH.most);
  const room = viewWidth - nameWidth - MARGIN;
  const { least, slanted, level, most } = CELL_WIDTH;
  const count = Math.max(1, columns.length);
  const isSlanted = room / count < level;
  const cellWidth = Math.floor(
    isSlanted ? within((room - SLANT_ROOM) / count, least, slanted) : Math.min(room / count, most),
  );
  const width = nameWidth + columns.length * cellWidth + (isSlanted ? SLANT_ROOM : 0);
  return { nameWidth, cellWidth, isSlanted, width };
}

type Step = [down: number, across: number];

/** With Ctrl, an arrow goes all the way. */
export function stepFor(
  { key, ctrlKey, altKey, metaKey }: KeyboardEvent,
  viewHeight: number,
): Step | undefined {
  if (altKey || metaKey || (ctrlKey && !key.startsWith("Arrow"))) return undefined;
  const far = ctrlKey ? Infinity : 1;
  const page = Math.max(1, Math.floor(viewHeight / ROW_HEIGHT) - 4);
  const steps: Partial<Record<string, Step>> = {
    ArrowUp: [-far, 0],
    ArrowDown: [far, 0],
    k: [-1, 0],
    j: [1, 0],
    ArrowLeft: [0, -far],
    ArrowRight: [0, far],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [-Infinity, 0],
    End: [Infinity, 0],
  };
  return steps[key];
}

export function within(value: number, least: number, most: number): number {
  return Math.min(most, Math.max(least, value));
}
