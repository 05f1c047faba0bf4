import { stripVTControlCharacters } from "node:util";
import { colors } from "./terminal.ts";

const GAP = 3;

export function formatTable(header: string[], rows: string[][]): string[] {
  const all = [header.map((title) => colors.bold(title)), ...rows];
  const widths = columnWidths(all);
  return all.map((row) => formatRow(row, widths));
}

export function columnWidths(rows: string[][]): number[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))));
  }
  return widths;
}

export function formatRow(row: string[], widths: number[]): string {
  const padding = (cell: string, column: number): string =>
    " ".repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)) + GAP);
  return row
    .map((cell, column) => cell + padding(cell, column))
    .join("")
    .trimEnd();
}

function widthOf(cell: string): number {
  return stripVTControlCharacters(cell).length;
}
