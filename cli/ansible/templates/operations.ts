// What filters, calls and operators may yield.
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { ANY_TEXT, distinct, type Guess, joined, ofKind, sampleOf } from "./samples.ts";
import { SOME_TEXT, text, UNKNOWN } from "./samples.ts";
import { lookupOf } from "./shapes.ts";
import { type Kind, kindOfFilter, kindOfMethod } from "./yields.ts";
import { OPEN_FILTERS, PICKING_FILTERS, RESPELLING_FILTERS } from "./yields.ts";

interface GuessAt {
  of(node: Expr): Guess[];
  ofAny(nodes: Expr[]): Guess[];
  ofItems(lists: Guess[]): Guess[];
}

export function ofFilter(input: Expr, name: string, args: Expr[], guess: GuessAt): Guess[] {
  if (name === "default" || name === "d") {
    const given = guess.of(input).filter(({ kind }) => kind !== "absent");
    return distinct([...given, ...(args[0] ? guess.of(args[0]) : [text("")])]);
  }
  if (name === "ternary") return guess.ofAny(args);
  if (name === "mandatory") return guess.of(input);
  if (name === "regex_search") return [text(ANY_TEXT), { kind: "none" }];
  if (RESPELLING_FILTERS.has(name)) {
    return guess.of(input).map((it) => text(respelled(sampleOf(it), name)));
  }
  if (kindOfFilter(name) === "text" && !OPEN_FILTERS.has(name)) return [text(SOME_TEXT)];
  if (!PICKING_FILTERS.has(name)) return ofKind(kindOfFilter(name)) ?? UNKNOWN;
  if (input.typename === "List") return guess.ofAny(input.items);
  const lists = guess.of(input);
  return lists.every(({ kind }) => kind === "number") ? lists : distinct(guess.ofItems(lists));
}

export function ofOperation(first: Guess[], second: Guess[], isSum: boolean): Guess[] {
  const has = (kind: Kind): boolean => [...first, ...second].some((it) => it.kind === kind);
  if (first.every(({ kind }) => kind === "number")) return first;
  if (has("collection") && (isSum || !has("text"))) return [{ kind: "collection" }];
  if (has("text")) return isSum ? joined(first, second) : [text(ANY_TEXT)];
  return has("number") ? [{ kind: "number" }] : UNKNOWN;
}

export function ofCall(node: Extract<Expr, { typename: "Call" }>): Guess[] {
  const lookup = lookupOf(node);
  if (lookup?.wantsList) return [{ kind: "collection" }];
  if (lookup)
    return /^(?:file|template|env|pipe|url)$/.test(lookup.plugin) ? [text(ANY_TEXT)] : UNKNOWN;
  const { callee } = node;
  return (callee.typename === "Attribute" && ofKind(kindOfMethod(callee.name))) || UNKNOWN;
}

function respelled(sample: string, filter: string): string {
  if (filter === "lower") return sample.toLowerCase();
  return sample === ANY_TEXT && filter !== "trim" ? SOME_TEXT : sample;
}
