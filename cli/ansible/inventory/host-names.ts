// How an inventory names hosts: `web[01:10].example.com:2222`.
import { isIPv6 } from "node:net";
import { Problem, type Location } from "../../../apis/problem.ts";
import { refuseTooMany } from "./roster.ts";

export const LOCALHOSTS = ["localhost", "127.0.0.1", "::1"];

const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const RANGE = /\[([^[\]]*)\]/;

export interface Address {
  host: string;
  port?: bigint;
}

export function addressOf(text: string): Address {
  if (isIPv6(text)) return { host: text };
  const [, bracketed, port] = /^\[([^\]:]*:[^\]:]*:.*|[^:]+)\]:(\d+)$/.exec(text) ?? [];
  const [, host = bracketed, own = port] = /^((?:[^:[\]]|\[[^\]]*\])+):(\d+)$/.exec(text) ?? [];
  return own === undefined ? { host: text } : { host: bracketed ?? host ?? "", port: BigInt(own) };
}

export function expandRanges(pattern: string, at: Location | undefined): string[] {
  let names = [""];
  for (const [index, part] of pattern.split(new RegExp(RANGE, "g")).entries()) {
    if (index % 2 === 0 && /[[\]]/.test(part)) throw badRange("its brackets do not match", at);
    const endings = index % 2 === 0 ? [part] : valuesOf(part, at);
    refuseTooMany(names.length * endings.length, at);
    names = names.flatMap((name) => endings.map((ending) => name + ending));
  }
  return names;
}

function valuesOf(range: string, at: Location | undefined): string[] {
  const [, start, last = "", step = "1"] = /^(\w*):(\w+)(?::([1-9]\d*))?$/.exec(range) ?? [];
  const first = start || "0";
  const isNumeric = /^\d+$/.test(first + last) && last !== "";
  const isAlphabetic = /^[a-z]{2}$/i.test(first + last);
  if (!isNumeric && !isAlphabetic) throw badRange("it needs two numbers or two letters", at);
  const width = /^0./.test(first) ? first.length : 0;
  if (width > 0 && last.length !== width) throw badRange("its ends differ in length", at);

  const placeOf = (end: string): number => (isNumeric ? Number(end) : LETTERS.indexOf(end));
  if (placeOf(first) > placeOf(last)) {
    if (isNumeric) return [];
    throw badRange("it runs backwards", at);
  }
  const length = Math.floor((placeOf(last) - placeOf(first)) / Number(step)) + 1;
  refuseTooMany(length, at);
  return Array.from({ length }, (_, index) => {
    const place = placeOf(first) + index * Number(step);
    return isNumeric ? String(place).padStart(width, "0") : LETTERS.charAt(place);
  });
}

function badRange(reason: string, at: Location | undefined): Problem {
  return new Problem({
    code: "Syntax",
    at,
    message: `this is not a range of hosts: ${reason}`,
    remedy: "Write it like web[01:20], web[1:9:2] or db-[a:f].",
  });
}
