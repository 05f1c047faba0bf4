import type { ValueMap } from "../../apis/values/value.ts";
import { Inquiry } from "../../engine/inquiry.ts";
import type { Inputs, TaskBook } from "../../engine/job.ts";
import { MODULES } from "../../modules/index.ts";
import { stateFolder } from "../options.ts";

/** Reads what a TaskBook's templates would see on this host. It writes nothing. */
export function inquireHere(
  run: string,
  taskBook: TaskBook,
  inputs: Inputs,
  { stateDir, pretence }: { stateDir?: string; pretence?: ValueMap } = {},
): Inquiry {
  const interruption = new AbortController();
  // A command of a computed value is in a session of its own, which Ctrl-C does not reach.
  const onProcess = (_pid: number, isRunning: boolean): void => {
    process[isRunning ? "on" : "off"]("SIGINT", interrupt);
  };
  const interrupt = (): void => interruption.abort();
  const settings = { modules: MODULES, stateFolder: stateDir ?? stateFolder("local") };
  const options = { signal: interruption.signal, onProcess };
  return new Inquiry({ run, isPlan: true, taskBook, inputs }, settings, options, { pretence });
}
