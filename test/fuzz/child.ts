// Checks one target's inputs, as the cage sends them.
import type { Verdict } from "./cage.ts";
import { loadTarget, type Input } from "./target.ts";

const [url, folder] = process.argv.slice(2);
const target = await loadTarget(url!);
// Only now, as tsx keeps its cache in the usual one.
process.env["TMPDIR"] = folder;

async function verdictOn(input: Input): Promise<Verdict> {
  try {
    return { isTaken: await target.check(input) };
  } catch (error) {
    const details = (error instanceof Error && error.stack) || String(error);
    return { fault: { kind: kindOf(details), details } };
  }
}

/** Its first words, without what they quote of the input, and where it was thrown. */
function kindOf(stack: string) {
  const words = stack
    .split("\n", 1)
    .join("")
    .replace(/["'].*["']|\S*\/\S*|\d+/g, "_")
    .slice(0, 160);
  const [place] = stack.match(/(?<=^ +at .*\/)[\w-]+\/[\w-]+\.ts:\d+/m) ?? [];
  // A full stack ends anywhere.
  return words.includes("call stack") ? words : `${words}, at ${place}`;
}

process.on("message", (input: Input) => void verdictOn(input).then((it) => process.send!(it)));
process.send!({});
