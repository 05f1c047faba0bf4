// Headers and trailers as they were sent: in order, with their spelling and their repetitions.

/** Names and values by turns, a byte to a character. */
export type Fields = string[];

const OF_ONE_CONNECTION = new Set([
  "connection",
  "http2-settings",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authorization",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
]);

export function hasName(name: string, lowerCase: string): boolean {
  return name.length === lowerCase.length && name.toLowerCase() === lowerCase;
}

export function valueIn(fields: Fields, name: string): string | undefined {
  for (let at = 0; at < fields.length; at += 2) {
    if (hasName(fields[at] ?? "", name)) return fields[at + 1];
  }
  return undefined;
}

export function valuesIn(fields: Fields, name: string): string[] {
  const values: string[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    if (hasName(fields[at] ?? "", name)) values.push(fields[at + 1] ?? "");
  }
  return values;
}

/** Those that a proxy passes on, less the unwanted, which are asked about in lower case. */
export function endToEnd(fields: Fields, isUnwanted?: (name: string) => boolean): Fields {
  const nominated = nominatedIn(fields);
  const kept: Fields = [];
  for (let at = 0; at < fields.length; at += 2) {
    const name = fields[at] ?? "";
    const key = name.toLowerCase();
    if (key.startsWith(":") || OF_ONE_CONNECTION.has(key)) continue;
    if (nominated?.has(key) || isUnwanted?.(key)) continue;
    kept.push(name, fields[at + 1] ?? "");
  }
  return kept;
}

/** The further names that Connection says are of one connection. It has no say in framing. */
function nominatedIn(fields: Fields): Set<string> | undefined {
  const listed = valuesIn(fields, "connection").join().toLowerCase();
  if (listed === "" || listed === "keep-alive") return undefined;
  const names = new Set(listed.split(",").map((name) => name.trim()));
  names.delete("content-length");
  return names;
}

/** For `node:http2`, which throws at most names that are repeated. */
export function folded(fields: Fields): Record<string, string | string[]> {
  const headers = Object.create(null) as Record<string, string | string[]>;
  const cookies: string[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const name = (fields[at] ?? "").toLowerCase();
    const value = fields[at + 1] ?? "";
    const earlier = headers[name];
    if (name === "set-cookie") cookies.push(value);
    else if (typeof earlier !== "string") headers[name] = value;
    else headers[name] = `${earlier}${name === "cookie" ? "; " : ", "}${value}`;
  }
  if (cookies.length > 0) headers["set-cookie"] = cookies;
  return headers;
}
