// The lookup `password`, which becomes a key of a generated Secret.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { additionsOf, PASSWORDS } from "./additions.ts";
import { type Code, tight } from "./code.ts";
import { guesserOf, samplesOf } from "./guesses.ts";
import type { Rewriter } from "./rewriter.ts";
import { ANY_TEXT, ONE_WORD } from "./samples.ts";
import type { Lookup } from "./shapes.ts";

const USUAL_LENGTH = 20;
const SHORTEST = 8;
const OPTION = /\b(length|chars|encrypt|seed|ident)\s*=\s*(\[[^\]]*\]|['"]?[^\s'")]+)/g;

function charactersOf(chars: string): string {
  if (/^\W*digits\W*$/.test(chars)) return "digits";
  if (/^\W*hexdigits\W*$/.test(chars)) return "hex";
  return /punctuation|printable/.test(chars) ? "printable" : "alphanumeric";
}

/** The path of Ansible's file with its options, if the project leaves no doubt of it. */
function spelled(term: Expr, { setting: { site } }: Rewriter): string | undefined {
  const [only, other] = guesserOf(site.importing)
    .of(term)
    .flatMap(({ sample = ANY_TEXT }) => samplesOf(sample, site.importing));
  return other !== undefined || only?.includes(ANY_TEXT) ? undefined : only;
}

export function password(lookup: Lookup, node: Expr, rewriter: Rewriter): Code | undefined {
  const [term, other] = lookup.terms;
  if (!term || other) return undefined;
  const refuse = (why: string): Code =>
    rewriter.gap(node, `the lookup "password" ${why}: use a key of a generated Secret`);
  const text = spelled(term, rewriter);
  if (text === undefined) return refuse("names a file that only a run can tell");
  const isPerHost = text.includes(ONE_WORD);
  if (isPerHost && rewriter.knowledge.hosts.size === 0) {
    return refuse("keeps one for each host, and no inventory names those");
  }

  const keywords = lookup.args.keywords.map(
    ([name, it]) => `${name}=${rewriter.source.textOf(it)}`,
  );
  const given = [text, ...keywords].join(" ").matchAll(OPTION);
  const options = new Map(Array.from(given, ([, name, value]) => [name, value]));
  const length = Number(options.get("length")?.replace(/^['"]/, "") ?? USUAL_LENGTH);
  if (!(length >= SHORTEST)) return refuse(`has no fixed length of at least ${SHORTEST}`);
  const special = ["encrypt", "seed", "ident"].find((name) => options.has(name));
  if (special !== undefined) return refuse(`has the option "${special}"`);

  const path = text.replace(OPTION, "").trim();
  const isForgotten = path === "/dev/null";
  const place = JSON.stringify([rewriter.placeOf(node), rewriter.source.spanOf(node).from]);
  const additions = additionsOf(rewriter.setting.site);
  const hint = isForgotten
    ? "random"
    : `of ${path.replaceAll(ONE_WORD, "").match(/[^/]+(?=\/*$)/)?.[0] ?? "host"}`;
  const key = additions.nameFor(`password ${isForgotten ? place : path}`, hint);
  const characters = charactersOf(options.get("chars") ?? "");
  (isPerHost ? additions.passwordsOfHosts : additions.passwords).set(
    key,
    mapFromPlain({ length, characters }),
  );

  rewriter.knowledge.hasSecrets = true;
  const secret = isPerHost
    ? `secrets['${PASSWORDS}-' ~ node.name].${key}`
    : `secrets.${PASSWORDS}.${key}`;
  const instead = isForgotten
    ? "and the same for all nodes and runs"
    : "and not the one that Ansible has kept in a file";
  rewriter.differs(
    node,
    `the password is now ${secret}, which tend generates (${characters}), ${instead}`,
  );
  return tight(lookup.wantsList ? `[${secret}]` : secret);
}
