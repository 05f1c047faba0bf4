// Most parameters are text around a few tags such as `{{ root }}`, and the same tags come again and again.
import { Problem } from "../../../apis/problem.ts";
import { DEFAULT_DIALECT } from "./dialect.ts";
import { Lexer } from "./lexer.ts";
import { TemplateParser } from "./template-parser.ts";
import type { Body, Statement } from "./tree.ts";

/** With no quote, brace or dash, it ends where it seems to and leaves the text around it alone. */
const SIMPLE_TAG = /(\{\{[\w .|]{1,100}\}\})/;
const TAGS_KEPT = 1000;
/** Problems in a parameter point at its start, so its nodes need no places of their own. */
const START = { lineno: 0, colno: 0 };

const parsedTags = new Map<string, Statement | undefined>();

/** The tree of a parameter, if it is only text and simple tags that parse. */
export function parseInterpolation(text: string): Body | undefined {
  const children: Statement[] = [];
  let isTag = false;
  for (const part of text.split(SIMPLE_TAG)) {
    if (part !== "") {
      const child = isTag ? tagNode(part) : textNode(part);
      if (!child) return undefined;
      children.push(child);
    }
    isTag = !isTag;
  }
  return { typename: "NodeList", children, ...START };
}

function textNode(value: string): Statement | undefined {
  if (value.includes("{")) return undefined;
  return {
    typename: "Output",
    children: [{ typename: "TemplateData", value, ...START }],
    ...START,
  };
}

function tagNode(tag: string): Statement | undefined {
  if (!parsedTags.has(tag)) {
    if (parsedTags.size >= TAGS_KEPT) parsedTags.clear();
    parsedTags.set(tag, parseTag(tag));
  }
  return parsedTags.get(tag);
}

function parseTag(tag: string): Statement | undefined {
  const origin = { at: undefined, isFile: false };
  try {
    const lexer = new Lexer(tag, origin, DEFAULT_DIALECT).scanTemplate(0);
    return new TemplateParser(lexer, origin).parse().children[0];
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}
