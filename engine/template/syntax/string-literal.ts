const ESCAPE =
  /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[0-7]{1,3}|[^])/g;

const SIMPLE = new Map([
  ["\n", ""],
  ["\\", "\\"],
  ["'", "'"],
  ['"', '"'],
  ["a", "\x07"],
  ["b", "\b"],
  ["f", "\f"],
  ["n", "\n"],
  ["r", "\r"],
  ["t", "\t"],
  ["v", "\v"],
]);

/** Reads Python's escapes, keeping unknown ones such as `\d`. Undefined if one is malformed. */
export function unescape(body: string): string | undefined {
  const malformed: string[] = [];
  const text = body.replace(ESCAPE, (whole, escape: string) => {
    if (/^[0-7]/.test(escape)) return String.fromCodePoint(parseInt(escape, 8));
    if (escape.length > 1) return String.fromCodePoint(parseInt(escape.slice(1), 16));
    if ("xuUN".includes(escape)) malformed.push(whole);
    return SIMPLE.get(escape) ?? whole;
  });
  return malformed.length === 0 ? text : undefined;
}
