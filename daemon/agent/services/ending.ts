// The end of a program: asking for it, and telling how it came.
import { systemCodeOf } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import { isRunning, type ProcessMark } from "../../../modules/programs/mark.ts";
import { readOutput } from "../../../modules/programs/output.ts";

const POLL_MS = 10;
/** The line that says how a program has ended comes a moment after. */
const LAST_WORDS = { patienceMs: 700, bytes: 400 };

export async function askToEnd(
  mark: ProcessMark | undefined,
  graceMs: number,
  { how = "SIGTERM", signal }: { how?: NodeJS.Signals; signal?: AbortSignal } = {},
): Promise<void> {
  if (!mark || !isRunning(mark)) return;
  try {
    process.kill(mark.pid, how);
  } catch (error) {
    if (systemCodeOf(error) !== "ESRCH") throw error;
  }
  const giveUpAt = performance.now() + graceMs;
  while (isRunning(mark) && performance.now() < giveUpAt && !signal?.aborted) {
    await pause(POLL_MS, signal);
  }
}

/** From the end of its log, whose last line is tend's own. `hide` is given whole lines. */
export async function describeEnd(
  log: string,
  hide = (text: string): string => text,
): Promise<string> {
  const lastLines = (): string[] =>
    hide(readOutput(log, undefined, LAST_WORDS.bytes).text)
      .trimEnd()
      .split("\n");
  const giveUpAt = performance.now() + LAST_WORDS.patienceMs;
  while (!lastLines().at(-1)?.startsWith("tend: ") && performance.now() < giveUpAt)
    await pause(POLL_MS);

  const lines = lastLines();
  const [, ending] = /^tend: (.*)/.exec(lines.at(-1) ?? "") ?? [];
  const own = lines.slice(0, ending === undefined ? undefined : -1);
  const words = own
    .slice(own.findLastIndex((line) => line.startsWith("tend: ")) + 1)
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" | ");
  return `it ${ending ?? "has ended"}${words === "" ? "" : `, after printing: ${words}`}`;
}
