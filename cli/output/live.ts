import logUpdate from "log-update";
import type { NodeUpdate } from "../../client/follow.ts";
import { formatCounts } from "./run-text.ts";
import { columnWidths, formatRow } from "./table.ts";
import { colors, oneLine } from "./terminal.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 80;
const MOST_ROWS = 20;

/** On a terminal: a line for each node that is still at work, redrawn in place. */
export class LiveProgress {
  private readonly working = new Map<string, NodeUpdate>();
  private readonly timer = setInterval(() => this.draw(), FRAME_MS).unref();
  private readonly isPlan: boolean;
  private drawnAt = 0;

  constructor(isPlan: boolean) {
    this.isPlan = isPlan;
  }

  update(update: NodeUpdate): void {
    this.working.set(`${update.run} ${update.node}`, update);
    // Steps that run in this very thread leave the timer no turn.
    if (performance.now() - this.drawnAt > FRAME_MS) this.draw();
  }

  /** Takes a node off the display, and the display off the screen, ready for ordinary output. */
  finish({ run, node }: NodeUpdate): void {
    this.working.delete(`${run} ${node}`);
    logUpdate.clear();
  }

  clear(): void {
    logUpdate.clear();
  }

  stop(): void {
    clearInterval(this.timer);
    logUpdate.clear();
    logUpdate.done();
  }

  private draw(): void {
    this.drawnAt = performance.now();
    if (this.working.size === 0) return;
    const spinner = colors.cyan(FRAMES.charAt(Math.floor(this.drawnAt / FRAME_MS) % FRAMES.length));
    const room = Math.min(MOST_ROWS, (process.stdout.rows || MOST_ROWS) - 2);
    const shown = [...this.working.values()].slice(0, Math.max(1, room));
    const rows = shown.map(({ node, taskBook, report, currentStep }) => [
      `${spinner} ${colors.bold(node)} ${colors.dim(taskBook)}`,
      report.status === "pending" ? "waiting" : formatCounts(report, this.isPlan),
      oneLine(currentStep).slice(0, (process.stdout.columns || 80) / 2),
    ]);
    const widths = columnWidths(rows);
    const hidden = this.working.size - shown.length;
    const more = hidden > 0 ? [colors.dim(`  and ${hidden} more`)] : [];
    logUpdate([...rows.map((row) => formatRow(row, widths)), ...more].join("\n"));
  }
}
