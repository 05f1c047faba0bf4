import { destination, pino, stdTimeFunctions, type Logger } from "pino";
import { MiB } from "../apis/limits.ts";

const STANDARD_OUTPUT = 1;
const MOST_HELD_BYTES = 4 * MiB;

/**
 * Written as it happens, so that no line is lost to a kill. A full disk must not end the daemon:
 * lines are then held until they can be written, and those beyond the bound are dropped.
 */
export function openLog(node: string, fd = STANDARD_OUTPUT): Logger {
  const formatters = { level: (level: string) => ({ level }) };
  const options = { base: { node }, timestamp: stdTimeFunctions.isoTime, formatters };
  const output = destination({ dest: fd, sync: true, maxLength: MOST_HELD_BYTES });
  output.on("error", () => undefined);
  // Only a line that it takes makes it try again.
  output.on("drop", () => output.write(""));
  return pino(options, output);
}
