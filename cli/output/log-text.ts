import type { LogEntry } from "../../apis/log.ts";
import { paintStatus } from "./status-words.ts";
import { colors, harmless, oneLine } from "./terminal.ts";

/** Each line names its node, so that the output can be searched. */
export function formatLog(node: string, entries: LogEntry[], showsTimes: boolean): string[] {
  return entries.flatMap((entry, index) => {
    const next = entries[index + 1];
    const isOverAlready =
      entry.kind === "step" && next?.kind === "outcome" && next.step === entry.step;
    const prefix = (showsTimes ? `${colors.dim(oneLine(entry.at))} ` : "") + colors.bold(node);
    return isOverAlready ? [] : linesOf(entry).map((line) => `${prefix} ${line}`);
  });
}

/** A program that redraws a line with carriage returns gets a line for each drawing. */
export function outputLines(text: string): string[] {
  if (text === "") return [];
  const lines = text.replace(/(\r\n|[\r\n])$/, "").split(/\r\n|[\r\n]/);
  return lines.map(harmless);
}

function linesOf(entry: LogEntry): string[] {
  switch (entry.kind) {
    case "step":
      return [`${colors.cyan(">")} ${oneLine(entry.step)}`];
    case "outcome": {
      const remark = entry.text ? colors.dim(` (${oneLine(entry.text)})`) : "";
      return [`${paintStatus(oneLine(entry.status))} ${oneLine(entry.step)}${remark}`];
    }
    case "stdout":
      return outputLines(entry.text).map((line) => `${colors.dim("|")} ${line}`);
    case "stderr":
      return outputLines(entry.text).map((line) => `${colors.yellow("!")} ${line}`);
    case "exit":
      return entry.rc === 0 ? [] : [colors.dim(`(exit status ${entry.rc})`)];
    case "note":
      return [colors.dim(`(${oneLine(entry.text)})`)];
    default:
      // A kind that a later release has added.
      return [];
  }
}
