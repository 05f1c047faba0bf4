// These need no host, only the dpkg and rpm that the hosts' tests install.
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compareDebian, compareRpm } from "../../../modules/packaging/versions.ts";

function pairsOf(pieces: string[]) {
  const tail = fc.array(fc.constantFrom("0", "1", "01", "10", "a", "B", ...pieces), {
    maxLength: 3,
  });
  const version = fc
    .tuple(fc.constantFrom("", "", "", "0:", "1:"), tail, tail)
    .map(([epoch, upstream, revision]) => `${epoch}1${upstream.join("")}-1${revision.join("")}`);
  return fc.sample(fc.tuple(version, version), { seed: 1, numRuns: 300 });
}

const judged = (pairs: [string, string][], orders: number[]) =>
  pairs.map((pair, index) => `${pair.join(" ")}: ${orders[index]}`);

test("Debian's versions are ordered as dpkg orders them", () => {
  const pairs = pairsOf([".", "+", "~"]);
  const script = `while read a b; do
    if dpkg --compare-versions $a lt $b; then echo -1
    elif dpkg --compare-versions $a gt $b; then echo 1; else echo 0; fi
  done`;
  const input = pairs.map((pair) => `${pair.join(" ")}\n`).join("");
  const theirs = execFileSync("sh", ["-c", script], { input, encoding: "utf8" }).split("\n");
  const ours = pairs.map(([a, b]) => compareDebian(a, b));
  expect(judged(pairs, ours)).toEqual(judged(pairs, theirs.map(Number)));
});

test("rpm's versions are ordered as rpm orders them", () => {
  const pairs = pairsOf([".", "_", "~", "^"]);
  const questions = pairs.flatMap(([a, b]) => [
    "--eval",
    `%{lua:print(rpm.vercmp("${a}", "${b}"))}`,
  ]);
  const theirs = execFileSync("rpm", questions, { encoding: "utf8" }).split("\n");
  const ours = pairs.map(([a, b]) => compareRpm(a, b));
  expect(judged(pairs, ours)).toEqual(judged(pairs, theirs.map(Number)));
});
