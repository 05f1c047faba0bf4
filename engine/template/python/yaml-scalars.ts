// How PyYAML, over libyaml, chooses to write a scalar.
import { formatFloat, Numeral, type Scalar } from "../../../apis/values/value.ts";
import { checkedInteger } from "../runtime/budget.ts";
import { replaceEach } from "./text.ts";

function oneOf(...patterns: string[]): RegExp {
  return new RegExp(`^(?:${patterns.join("|")})$`);
}

/** What YAML 1.1 reads as something other than text. */
export const SPELLINGS = {
  null: oneOf("|~|null|Null|NULL"),
  bool: oneOf("yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF"),
  int: oneOf(String.raw`[-+]?(?:0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*)`),
  float: oneOf(
    String.raw`(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?`,
    String.raw`[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)`,
  ),
  timestamp: oneOf(
    String.raw`\d{4}-\d\d-\d\d`,
    String.raw`\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?`,
  ),
  reserved: oneOf("<<|="),
};
const NOT_TEXT = oneOf(...Object.values(SPELLINGS).map(({ source }) => source));
const PRINTABLE = String.raw` -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd`;
const NEEDS_ESCAPES = new RegExp(`[^\\n${PRINTABLE}]| \\n`, "u");
const ESCAPED = new RegExp(`["\\\\]|[^${PRINTABLE}]`, "gu");
const NEVER_PLAIN = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $|\n/;
const NOT_PLAIN_IN_FLOW = /[,?[\]{}:]/;
const SHORT_ESCAPES: Partial<Record<number, string>> = {
  0: "0",
  7: "a",
  8: "b",
  9: "t",
  10: "n",
  11: "v",
  12: "f",
  13: "r",
  27: "e",
  0x22: '"',
  0x5c: "\\",
  0x85: "N",
  0x2028: "L",
  0x2029: "P",
};

export interface Spelling {
  quote: "" | "'" | '"';
  body: string;
}

function escape([character]: RegExpExecArray): string {
  const codePoint = character.codePointAt(0) ?? 0;
  const short = SHORT_ESCAPES[codePoint];
  if (short !== undefined) return `\\${short}`;
  const hex = codePoint.toString(16).toUpperCase();
  if (hex.length <= 2) return `\\x${hex.padStart(2, "0")}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}

function spellText(text: string, isInFlow: boolean): Spelling {
  if (NEEDS_ESCAPES.test(text) || text.includes("\n ")) {
    return { quote: '"', body: replaceEach(text, ESCAPED, escape) };
  }
  const needsQuotes =
    NOT_TEXT.test(text) || NEVER_PLAIN.test(text) || (isInFlow && NOT_PLAIN_IN_FLOW.test(text));
  return needsQuotes ? { quote: "'", body: text.replaceAll("'", "''") } : { quote: "", body: text };
}

export function spellScalar(scalar: Scalar, isInFlow: boolean): Spelling {
  if (typeof scalar === "string") return spellText(scalar, isInFlow);
  if (typeof scalar === "number") {
    return {
      quote: "",
      body: formatFloat(scalar)
        .replace(/inf|nan/, ".$&")
        .replace(/^(-?\d)e/, "$1.0e"),
    };
  }
  if (typeof scalar === "bigint") checkedInteger(scalar);
  if (scalar instanceof Numeral) {
    // Only a time has a colon. Between brackets that needs quotes, and then a tag.
    const isBare = !isInFlow || !scalar.text.includes(":");
    return { quote: "", body: isBare ? scalar.text : `! '${scalar.text}'` };
  }
  if (scalar === null || typeof scalar !== "object") return { quote: "", body: String(scalar) };
  return spellText(scalar.text, isInFlow);
}
