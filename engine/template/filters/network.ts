// URLs and addresses.
import { didYouMean } from "../../../apis/suggest.ts";
import { itemsOf } from "../methods/dict.ts";
import { str } from "../python/print.ts";
import { joinText } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asItems, asPair, asText } from "../runtime/expect.ts";
import { bare, isMapping, type Item } from "../runtime/item.ts";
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

/** Puts square brackets round an IPv6 address, and leaves anything else as it is. */
function wrapAddress(item: Item): Item {
  const value = bare(item);
  if (Array.isArray(value)) return value.map(wrapAddress);
  if (typeof value !== "string") return item;
  const [, address = "", prefix] = /^([\da-f:.]+)(?:\/(\d+))?$/i.exec(value) ?? [];
  if (!process.getBuiltinModule("node:net").isIPv6(address) || Number(prefix) > 128) return item;

  const canonical = address.includes(".")
    ? `[${address.toLowerCase()}]`
    : new URL(`http://[${address}]`).host;
  return prefix === undefined || prefix === "128" ? canonical : `${canonical}/${prefix}`;
}

const WRAP_ADDRESS: Builtin = ["value", wrapAddress];

export const NETWORK_FILTERS: Builtins = {
  urlsplit: ["value, query?", splitUrl],
  urlencode: ["value", encodeUrl],
  urldecode: ["string", decodeUrl],
  ipwrap: WRAP_ADDRESS,
  "ansible.utils.ipwrap": WRAP_ADDRESS,
};
