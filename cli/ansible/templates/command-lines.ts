// Command lines and scripts. Ansible renders one and then reads it, so its values are code. In tend
// they are text unless marked `raw`.
import type { Sourced } from "../../../apis/values/source.ts";
import type { Value } from "../../../apis/values/value.ts";
import { renderScript } from "../../../engine/compile/script.ts";
import { quote, splitWords } from "../../../engine/module/words.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import type { Site } from "../importing.ts";
import { bound, type Code, filtered } from "./code.ts";
import { guesserOf } from "./guesses.ts";
import type { Rewriter } from "./rewriter.ts";
import { type Guess, OF_PROJECT, ONE_WORD, sampleOf } from "./samples.ts";
import { appliedName } from "./shapes.ts";
import { type Node, nodesIn, parsed } from "./source.ts";
import { translateTemplate } from "./translation.ts";
import { isTemplate } from "./values.ts";

/** `program` is the text of a language that is not the shell's. */
export type Reader = "words" | "shell" | "program";

const PLAIN = /^[\w@%+=:,./~$-]*$/;

export function translateCommand(written: Sourced, reader: Reader, site: Site): Value {
  const { value, at = site.at } = written;
  if (!isTemplate(value)) return value;
  const mark = reader === "words" ? inWords : inScript;
  return translateTemplate(value, {
    ...{ site, at, form: "parameter" },
    finish(node, code, rewriter) {
      const isConstant = /^'(?:roles\/[\w.-]+|\.)'$/.test(code.text);
      if (rewriter.parentOf(node)?.typename !== "Output") return code;
      const spot = spotOf(node, rewriter);
      if (spot.guesses.some(({ sample }) => sample?.includes(OF_PROJECT))) {
        rewriter.differs(
          node,
          "the command names a folder of the project, which is not on the node",
        );
      }
      if (isConstant) return code;
      const isQuoted = node.typename === "Filter" && appliedName(node, "Filter") === "quote";
      if (isQuoted && reader !== "program" && isBare(spot, reader))
        return rewriter.code(node.input);
      return mark(node, spot, rewriter) ? raw(code) : code;
    },
  });
}

function raw(code: Code): Code {
  return filtered(`${bound(code, "filtered")} | raw`);
}

/** The text around a value, with a plain word for each of the others. */
interface Spot {
  before: string;
  after: string;
  guesses: Guess[];
}

function spotOf(value: Expr, rewriter: Rewriter): Spot {
  const printed = nodesIn(rewriter.source.root).flatMap((node: Node) =>
    node.typename === "Output" ? node.children : [],
  );
  const texts = printed.map((part) => (part.typename === "TemplateData" ? part.value : "x"));
  const index = printed.indexOf(value);
  return {
    before: texts.slice(0, index).join(""),
    after: texts.slice(index + 1).join(""),
    guesses: guesserOf(rewriter.setting.site.importing).of(value),
  };
}

/** Whether it stands outside all quotes, where tend quotes a value as `quote` does. */
function isBare({ before }: Spot, reader: Reader): boolean {
  const start = { kind: "code", text: before } as const;
  if (reader === "words") return splitWords([start]) !== undefined;
  return parsed(() => renderScript([start, { kind: "value", text: "x" }])) === before + quote("x");
}

function inWords(_: Expr, spot: Spot): boolean {
  const samples = spot.guesses.map(sampleOf);
  if (!isBare(spot, "words")) {
    const isInSingle = splitWords([{ kind: "code", text: `${spot.before}'` }]) !== undefined;
    return samples.some((sample) => (isInSingle ? /'/ : /["\\]/).test(sample));
  }
  // A variable that is a word by itself is there to be given other options, or none.
  const isAlone = /(?:^|\s)$/.test(spot.before) && /^(?:\s|$)/.test(spot.after);
  const isSure = ({ kind, sample }: Guess): boolean =>
    kind === "number" || kind === "boolean" || sample === ONE_WORD;
  return (
    samples.length === 0 ||
    (isAlone ? !spot.guesses.every(isSure) : !samples.every((it) => PLAIN.test(it)))
  );
}

function inScript(node: Expr, _: Spot, rewriter: Rewriter): boolean {
  const isQuoted =
    appliedName(node, "Filter") === "quote" ||
    /\bmap\(\s*['"](?:[\w.]+\.)?quote['"]/.test(rewriter.source.textOf(node));
  if (!isQuoted) {
    const message = `{{ ${rewriter.source.textOf(node).replace(/\s+/g, " ")} }} reaches the shell as code`;
    rewriter.setting.site.importing.report.note("unquoted", rewriter.placeOf(node), message);
  }
  return true;
}
