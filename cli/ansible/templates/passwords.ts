// The lookup `password`, which becomes a key of a generated Secret.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { additionsOf, PASSWORDS } from "./additions.ts";
import { type Code, tight } from "./code.ts";
import { namesIn } from "./outside.ts";
import type { Rewriter } from "./rewriter.ts";
import type { Lookup } from "./shapes.ts";

const USUAL_LENGTH = 20;
const SHORTEST = 8;
const OPTION = /\b(length|chars|encrypt|seed|ident)\s*=\s*(\[[^\]]*\]|['"]?[^\s'")]+)/g;

function charactersOf(chars: string): string {
  if (/^\W*digits\W*$/.test(chars)) return "digits";
  if (/^\W*hexdigits\W*$/.test(chars)) return "hex";
  return /punctuation|printable/.test(chars) ? "printable" : "alphanumeric";
}

export function password(
  { terms: [term, other], wantsList }: Lookup,
  node: Expr,
  rewriter: Rewriter,
): Code | undefined {
  if (!term || other) return undefined;
  const { knowledge, source } = rewriter;
  const varies = (name: string): boolean =>
    /^(?:inventory_hostname|ansible_)/.test(name) ||
    rewriter.binds(name) ||
    knowledge.isAssigned(name) ||
    knowledge.loopsOf(name).length > 0;
  if (namesIn(term).some(varies)) {
    return rewriter.gap(
      node,
      'the lookup "password" keeps one for each host or item here; give each a key of a generated Secret',
    );
  }
  const options = new Map(
    Array.from(source.textOf(node).matchAll(OPTION), ([, name, value]) => [name, value]),
  );
  const length = Number(options.get("length")?.replace(/^['"]|,$/g, "") ?? USUAL_LENGTH);
  if (!(length >= SHORTEST) || ["encrypt", "seed", "ident"].some((name) => options.has(name))) {
    return rewriter.gap(
      node,
      `a generated Secret has a fixed length of at least ${SHORTEST}, and no "encrypt" or "seed" as this lookup "password" has`,
    );
  }

  const path = source
    .textOf(term)
    .replace(OPTION, "")
    .replace(/[\s'"]+$/, "");
  const isForgotten = path.includes("/dev/null");
  const { file = "", line = 0, column = 0 } = rewriter.placeOf(node) ?? {};
  const identity = isForgotten ? `${file}:${line}:${column}:${source.spanOf(node).from}` : path;
  const additions = additionsOf(rewriter.setting.site);
  const key = additions.nameFor(
    `password ${identity}`,
    isForgotten ? "random" : `of ${path.split("/").at(-1)}`,
  );
  const characters = charactersOf(options.get("chars") ?? "");
  additions.passwords.set(key, mapFromPlain({ length, characters }));

  knowledge.hasSecrets = true;
  const secret = `secrets.${PASSWORDS}.${key}`;
  const before = isForgotten
    ? "which stays the same from run to run"
    : "and not the one that Ansible has kept in a file";
  rewriter.differs(
    node,
    `the password is now ${secret}, which tend generates (${characters}) for all nodes, ${before}`,
  );
  return tight(wantsList ? `[${secret}]` : secret);
}
