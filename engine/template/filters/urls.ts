import { didYouMean } from "../../../apis/suggest.ts";
import { itemsOf } from "../methods/dict.ts";
import { str } from "../python/print.ts";
import { replaceEach, split } from "../python/text.ts";
import { joinText } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asItems, asPair, asText } from "../runtime/expect.ts";
import { isMapping, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

const URL_PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#([^]*))?$/i;
const HOST_AND_PORT = /^(?:\[([^\]]*)\]|([^:]*))(?::([^]*))?$/;
const MAX_PORT = 65_535;

function portOf(text: string | undefined): Item {
  if (!text) return null;
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return BigInt(text);
  throw fault(`"${text}" is not a port`, "Put an IPv6 address in square brackets.");
}

type UrlParts = Record<"scheme" | "netloc" | "path" | "query" | "fragment", string>;

export function partsOf(url: string): UrlParts {
  const text = url.replace(/^[\0- ]+|[\t\r\n]/g, "");
  const [, scheme = "", netloc = "", path = "", query = "", fragment = ""] =
    URL_PARTS.exec(text) ?? [];
  return { scheme: scheme.toLowerCase(), netloc, path, query, fragment };
}

function splitUrl(url: Item, part: Item = ""): Item {
  const { scheme, netloc, path, query, fragment } = partsOf(asText(url));
  const at = netloc.lastIndexOf("@");
  const [username = null, password = null] = at < 0 ? [] : split(netloc.slice(0, at), ":", 1);
  const [, bracketed, host = bracketed, port] = HOST_AND_PORT.exec(netloc.slice(at + 1)) ?? [];
  const parts = new Map<string, Item>(
    Object.entries({
      fragment,
      hostname: host ? host.replace(/^[^%]*/, (name) => name.toLowerCase()) : null,
      netloc,
      password,
      path,
      port: portOf(port),
      query,
      scheme,
      username,
    }),
  );

  const name = asText(part);
  const found = name === "" ? parts : parts.get(name);
  if (found === undefined) throw fault(`a URL has no "${name}"`, didYouMean(name, parts.keys()));
  return found;
}

function percentEncode(item: Item): string {
  return replaceEach(str(item), /[^\w.~/-]/gu, ([character]) =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

function encodeUrl(item: Item): string {
  if (!Array.isArray(item) && !isMapping(item)) return percentEncode(item);
  const field = (part: Item): string =>
    percentEncode(part).replaceAll("/", "%2F").replaceAll("%20", "+");
  const pairs = isMapping(item) ? itemsOf(item) : asItems(item);
  return joinText(
    pairs.map((pair) => asPair(pair).map(field).join("=")),
    "&",
  );
}

function decodeUrl(item: Item): string {
  return replaceEach(asText(item), /\+|(?:%[\da-f]{2})+/gi, ([run]) =>
    run === "+" ? " " : Buffer.from(run.replaceAll("%", ""), "hex").toString(),
  );
}

export const URL_FILTERS: Builtins = {
  urlsplit: ["value, query?", splitUrl],
  urlencode: ["value", encodeUrl],
  urldecode: ["string", decodeUrl],
};
