import type { Scalar } from "yaml";
import { parseNumber, type Value } from "../values/value.ts";
import { NO_BREAK_SPACE, ODD_SPACE, ODD_SPACES, SLASH_COMMENT, type Cause } from "./yaml-errors.ts";
import { TYPOGRAPHIC_DASH, TYPOGRAPHIC_QUOTES } from "./yaml-errors.ts";

const ODD_SPACE_AT_AN_END = new RegExp(`^[${ODD_SPACES}]|[${ODD_SPACES}]$`);

/** Longer digits stay text: converting them takes more than linear time. */
const MAX_NUMBER_LENGTH = 4300;

/** Quoted as a whole, or never closed. Prose that merely starts with a quotation is not. */
const TYPOGRAPHICALLY_QUOTED = /^(?:[“”„][^“”]*[“”]?|‘[^’]*|[‘’][^‘]*’)$/;

const MAY_BE_SLIP = new RegExp(`^(?:[–—−“”„‘’]|/[/*] )|[\\u00a0${ODD_SPACES}]`);

/** What unquoted text stands for in YAML 1.2. */
export function plainValue(text: string): Value {
  if (/^[^-+.\d~nNtTfF]/.test(text)) return text;
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(true|True|TRUE)$/.test(text)) return true;
  if (/^(false|False|FALSE)$/.test(text)) return false;
  return text.length > MAX_NUMBER_LENGTH ? text : (parseNumber(text) ?? text);
}

/**
 * Unquoted text that is valid YAML, but cannot be what its author meant. The printer must quote
 * whatever is refused here.
 */
function slipIn({ type, source }: Scalar.Parsed): Cause | undefined {
  if (type !== "PLAIN") return undefined;
  if (/^\u00a0|\u00a0$|:\u00a0|\u00a0#/.test(source)) return NO_BREAK_SPACE;
  if (ODD_SPACE_AT_AN_END.test(source)) return ODD_SPACE;
  return TYPOGRAPHICALLY_QUOTED.test(source) ? TYPOGRAPHIC_QUOTES : undefined;
}

/** Whether `slipInKey` or `slipInValue` could refuse this unquoted text. */
export function mayBeSlip(text: string): boolean {
  return MAY_BE_SLIP.test(text);
}

export function slipInKey(key: Scalar.Parsed): Cause | undefined {
  if (key.type !== "PLAIN") return undefined;
  if (/^[–—−] /.test(key.source)) return TYPOGRAPHIC_DASH;
  return /^\/[/*] /.test(key.source) ? SLASH_COMMENT : slipIn(key);
}

/** A list whose dashes a word processor has lengthened reads as one long text. */
export function slipInValue(node: Scalar.Parsed, text: string): Cause | undefined {
  const isDashed = node.type === "PLAIN" && /^[–—−] /.test(node.source);
  return isDashed && isFirstAfterIndent(text, node.range[0]) ? TYPOGRAPHIC_DASH : slipIn(node);
}

function isFirstAfterIndent(text: string, offset: number): boolean {
  let before = offset - 1;
  while (text.charAt(before) === " ") before -= 1;
  return text.charAt(before) === "\n";
}
