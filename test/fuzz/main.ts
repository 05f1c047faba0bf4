// `npm run fuzz`, which CONTRIBUTING.md describes.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { Cage } from "./cage.ts";
import { campaign, type Finding } from "./campaign.ts";
import { TARGET_NAMES, urlOf } from "./target.ts";

const FINDINGS = ".cache/fuzz";

function whole(text: string) {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

const program = new Command("npm run fuzz --")
  .argument("[targets...]", `any of ${TARGET_NAMES.join(", ")}; by default all`)
  .option("--seed <n>", "the same seed draws the same inputs", whole, 1)
  .option("--seconds <n>", "how long to fuzz each target", whole, 10)
  .option("--cap-ms <n>", "the processor time that one input may take", whole, 5000)
  .option("--cap-mib <n>", "the memory that the process may take", whole, 1024)
  .option("--shrink-seconds <n>", "how long to shrink each finding", whole, 10)
  .option("--replay <file>", "check a saved finding again")
  .parse();
const { seed, seconds, capMs, capMib, shrinkSeconds, replay } = program.opts();
const caps = { milliseconds: capMs, mebibytes: capMib };

/** With what is repeated folded. */
function brief(text: string) {
  const folded = text.replace(
    /(.{1,40}?)\1{20,}/gs,
    (all, part) => `<${all.length / part.length} × ${part}>`,
  );
  return folded.slice(0, 1500);
}

function report(target: string, { kind, details, number, input }: Finding) {
  const file = join(FINDINGS, `${target}-${seed}-${number}.json`);
  mkdirSync(FINDINGS, { recursive: true });
  writeFileSync(file, JSON.stringify({ target, kind, input }, undefined, 2));
  console.log(`${file}: ${kind}\n${brief(JSON.stringify(input))}\n${brief(details)}\n`);
  process.exitCode = 1;
}

async function checkAgain(file: string) {
  const { target, input } = JSON.parse(readFileSync(file, "utf8"));
  const cage = new Cage(urlOf(target), caps);
  const { fault } = await cage.check(input).finally(() => cage.close());
  console.log(fault ? `${fault.kind}\n${brief(fault.details)}` : "It passes.");
  if (fault) process.exitCode = 1;
}

async function fuzz(names: string[]) {
  const unknown = names.find((name) => !TARGET_NAMES.includes(name));
  if (unknown) program.error(`There is no target "${unknown}". Use ${TARGET_NAMES.join(", ")}.`);
  const plan = { seed, caps, seconds, shrinkSeconds, mostInputs: Infinity };
  for (const name of names) {
    const { inputs, taken, faults } = await campaign(urlOf(name), plan, (it) => report(name, it));
    console.log(`${name}: ${inputs} inputs, of which tend took ${taken} and failed on ${faults}`);
  }
}

if (replay) await checkAgain(replay);
else await fuzz(program.args.length > 0 ? program.args : TARGET_NAMES);
