import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Problem } from "../../apis/problem.ts";
import { Sourced } from "../../apis/values/source.ts";
import { renderScript } from "../../engine/compile/script.ts";
import { strayShellOperator } from "../../engine/compile/shell-words.ts";
import { joinWords, splitWords } from "../../engine/module/words.ts";
import type { Piece } from "../../engine/template/contract.ts";
import { effort } from "../support/effort.ts";
import { temporaryFolder } from "../support/temporary.ts";

/** Each "§" stands for the value. */
function piecesOf(script: string, text: string): Piece[] {
  return script
    .split(/(§)/)
    .map((part) => (part === "§" ? { kind: "value", text } : { kind: "code", text: part }));
}

const awkward = fc.string({
  unit: fc.constantFrom(
    ..."'\"\\$`(){};&|<>#*~ \t\né-",
    "$(echo x)",
    "$HOME",
    "EOF",
    "\nEOF\n",
    "a",
  ),
  maxLength: 12,
});

const WORDS = [
  ...["§", "'§'", '"§"', "a§b", '"a\\"§"', "'\"§'", '"\'§"', "\\'§", '"$v§"', "$v§", '"${v}§"'],
  ...["a#§", '"#§"', '"$(printf %s. §)"', '"$(printf %s. "§")"', "\"$( (printf %s. '§') )§\""],
  ...["$((1+(2)))§", "`echo a`§", "$(echo a)#§", "\\\n§", '"${#v}§"'],
];
const LINES = [
  "# it's §",
  ": <<EOF\nit's \"\nEOF",
  ": <<-'E'\n\t(\n\tE",
  "case a in a) ;; esac",
  "(:)#'",
];

test("a value is text to the real shell, wherever it stands", () => {
  const cwd = temporaryFolder();
  const run = (script: string, value: string) =>
    spawnSync("/bin/sh", ["-c", renderScript(piecesOf(script, value))], { cwd, encoding: "utf8" });
  const printing = fc
    .array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 3 })
    .map((words) => `printf '[%s]' ${words.join(" ")}`);
  const scripts = fc
    .array(fc.oneof(printing, fc.constantFrom(...LINES)), { minLength: 1, maxLength: 4 })
    .map((lines) => `v=1\n${lines.join("\n")}`);

  fc.assert(
    fc.property(scripts, awkward, (script, value) => {
      const expected = run(script, "MARK").stdout.split("MARK").join(value);
      expect(run(script, value)).toMatchObject({ stdout: expected, stderr: "", status: 0 });
    }),
    { seed: 1, numRuns: effort(75, 150) },
  );
});

test.each([
  "echo \\§",
  "echo $§",
  "echo `echo §`",
  "echo ${a:-§}",
  "echo $((§))",
  "echo $'§'",
  "cat <<EOF\n§\nEOF",
  "cat <<'EOF'\n§\nEOF",
  "cat <<§\n",
  "cat <<EOF\na\\\nEOF\n§\nEOF",
  'echo "$(case a in a) echo §;; esac)"',
  'echo "$\\\n(echo §)"',
])("a value is refused in %j", (script) => {
  expect(() => renderScript(piecesOf(script, "a b"))).toThrow(Problem);
});

test("a line with very many open tags or brackets is read to its end", () => {
  const line = new Sourced(`a | ${"{% {{".repeat(200_000)}`);
  expect(strayShellOperator(line)?.message).toContain('"|" is only an argument');
  expect(renderScript(piecesOf(`${"(a".repeat(200_000)} §`, "b")).slice(-6)).toBe("(a 'b'");
});

test("a whole number may stand in arithmetic", () => {
  expect(renderScript(piecesOf("echo $((§ + 1))", "41"))).toBe("echo $((41 + 1))");
});

test("a value is never more or less than its part of one word", () => {
  fc.assert(
    fc.property(awkward, (value) => {
      const words = splitWords(piecesOf(`a § "b §"c '§' d\\ e`, value)) ?? [];
      expect(words).toEqual(["a", value, `b ${value}c`, value, "d e"]);
      expect(splitWords([{ kind: "code", text: joinWords(words) }])).toEqual(words);
    }),
    { seed: 1 },
  );
});
