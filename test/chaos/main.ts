// npm run chaos -- --seed N --minutes M. See docs/chaos.md.
import { mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { ROOT } from "../support/cli.ts";
import { History, readHistory } from "./history.ts";
import { SAFEGUARDS } from "./host/variant.ts";
import { reportOn } from "./report.ts";
import { runTrial } from "./trial.ts";

function aboveZero(text: string) {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

/** npm starts a script in the project's root, and says where it was called from. */
const path = (text: string) => resolve(process.env["INIT_CWD"] ?? ".", text);

const options = new Command("npm run chaos --")
  .description("Drives throwaway hosts through faults, and checks the history.")
  .option("--seed <number>", "decides the schedule of faults", aboveZero, 1)
  .option("--minutes <number>", "how long the faults go on", aboveZero, 5)
  .option("--history <file>", "where to record it (default: in .cache/chaos)", path)
  .addOption(
    new Option("--without <safeguards...>", "run daemons that lack these").choices(
      Object.keys(SAFEGUARDS),
    ),
  )
  .option("--check <file>", "only check a history that was recorded before", path)
  .parse()
  .opts();

async function record() {
  const { seed, minutes, without = [] } = options;
  const file = options["history"] ?? join(ROOT, ".cache", "chaos", `${seed}-${Date.now()}.jsonl`);
  mkdirSync(dirname(file), { recursive: true });
  console.log(`Recording ${file}`);
  const interruption = new AbortController();
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"])
    process.on(signal, () => interruption.abort());
  await runTrial({ seed, minutes, without }, new History(file), interruption.signal);
  return file;
}

const { text, hasPassed } = reportOn(readHistory(options["check"] ?? (await record())));
process.stdout.write(text, () => process.exit(hasPassed ? 0 : 1));
