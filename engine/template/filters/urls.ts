import { didYouMean } from "../../../apis/suggest.ts";
import { itemsOf } from "../methods/dict.ts";
import { str } from "../python/print.ts";
import { joinText } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asItems, asPair, asText } from "../runtime/expect.ts";
import { isMapping, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

const URL_PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#([^]*))?$/i;
const AUTHORITY = /^(?:([^:]*)(?::(.*))?@)?(?:\[([^\]]*)\]|([^:@]*))(?::([^@]*))?$/;
const MAX_PORT = 65_535;

function portOf(text: string | undefined): Item {
  if (!text) return null;
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return BigInt(text);
  throw fault(`"${text}" is not a port`, "Put an IPv6 address in square brackets.");
}

function splitUrl(url: Item, part: Item = ""): Item {
  const text = asText(url).replace(/[\t\r\n]/g, "");
  const [, scheme = "", netloc = "", path = "", query = "", fragment = ""] =
    URL_PARTS.exec(text) ?? [];
  const [, username = null, password = null, bracketed, host = bracketed, port] =
    AUTHORITY.exec(netloc) ?? [];
  const parts = new Map<string, Item>(
    Object.entries({
      fragment,
      hostname: host ? host.replace(/^[^%]*/, (name) => name.toLowerCase()) : null,
      netloc,
      password,
      path,
      port: portOf(port),
      query,
      scheme: scheme.toLowerCase(),
      username,
    }),
  );

  const name = asText(part);
  const found = name === "" ? parts : parts.get(name);
  if (found === undefined) throw fault(`a URL has no "${name}"`, didYouMean(name, parts.keys()));
  return found;
}

function percentEncode(item: Item): string {
  return str(item).replace(/[^\w.~/-]+/g, (run) =>
    Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&"),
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
  return asText(item)
    .replaceAll("+", " ")
    .replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

export const URL_FILTERS: Builtins = {
  urlsplit: ["value, query?", splitUrl],
  urlencode: ["value", encodeUrl],
  urldecode: ["string", decodeUrl],
};
