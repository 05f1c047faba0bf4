import { parse, parseDocument, visit } from "yaml";

/** `JSON.parse` would respell 1.10 and reorder keys, so the text is never turned into values. */
export function jsonToYaml(json: string, only: string[] = []): string {
  const document = parseDocument(json, { schema: "failsafe" });
  document.contents = (document.getIn(only, true) ?? null) as typeof document.contents;
  visit(document, {
    Collection(_, node) {
      node.flow = node.items.length === 0;
    },
    Scalar(_, node) {
      if (node.type !== "QUOTE_DOUBLE" || typeof node.value !== "string") return;
      if (node.value.includes("\n")) node.type = "BLOCK_LITERAL";
      else if (needsNoQuotes(node.value)) node.type = "PLAIN";
    },
  });
  return document.toString({ lineWidth: 0 });
}

function needsNoQuotes(text: string): boolean {
  return /^[\w/][\w/.@=+,;() -]*$/.test(text) && parse(text) === text;
}
