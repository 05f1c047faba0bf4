// What iptables keeps. Each id is the JSON text of a `Rule`, which for a chain has no words.
import { Problem } from "../../apis/problem.ts";
import { joinWords, type Facet, type Host, type ResourceKind } from "../../engine/module/index.ts";
import { failureOfTool, runTool, tryTool } from "../system/tools.ts";

/** What iptables exits with when there is no such rule or chain. */
const NOT_THERE = 1;
const LOCK_PATIENCE_SECONDS = "10";
/** Before the name of a table of ip6tables. */
export const IPV6 = "ip6 ";

export type Rule = [table: string, chain: string, ...words: string[]];
export type Position = "last" | number;

interface Chain {
  /** Only a built-in chain has one. */
  policy: string | null;
}

export const RULE: ResourceKind<true, { position: Position }> = {
  name: "iptables",
  async read(id, host) {
    const result = await tryTool(commandOn(ruleIn(id), "--check"), host);
    if (result.rc === 0) return true;
    // A rule that jumps to a chain which a plan has not made cannot even be checked.
    if (result.rc === NOT_THERE || !host.overlay(CHAIN).isEmpty) return null;
    throw new Problem(failureOfTool("iptables", result));
  },
  async write({ id, after }, host, options) {
    const [table, chain, ...words] = ruleIn(id);
    const position = options?.position ?? 1;
    if (after && position !== "last") words.unshift(String(position));
    const adding = position === "last" ? "--append" : "--insert";
    await runTool(commandOn([table, chain, ...words], after ? adding : "--delete"), host);
  },
  view({ id, after }) {
    const [, chain, ...words] = ruleIn(id);
    return { lines: [`${after ? "new" : "remove"} rule in ${chain}: ${joinWords(words)}`] };
  },
};

export const CHAIN: ResourceKind<Chain> = {
  name: "iptablesChain",
  async read(id, host) {
    const { rc, stdout } = await tryTool(commandOn(ruleIn(id), "--list-rules"), host);
    return rc === 0 ? { policy: /^-P \S+ (\S+)/.exec(stdout)?.[1] ?? null } : null;
  },
  async write({ id, before, after }, host: Host) {
    const chain = ruleIn(id);
    if (after?.policy) await runTool(commandOn([...chain, after.policy], "--policy"), host);
    else await runTool(commandOn(chain, before ? "--delete-chain" : "--new-chain"), host);
  },
  view({ id, before, after }) {
    const [, chain] = ruleIn(id);
    if (before && after)
      return { lines: [`policy of ${chain}: ${before.policy} -> ${after.policy}`] };
    return { lines: [`${after ? "new" : "remove"} chain ${chain}`] };
  },
};

export const CHAIN_FACET: Facet<Chain, Chain | null> = {
  kind: CHAIN,
  want(wish, current, id) {
    if (!wish?.policy) return wish && (current ?? wish);
    if (current?.policy) return wish;
    throw new Problem({
      code: "InvalidValue",
      message: `${ruleIn(id)[1]} is not a built-in chain, so it has no policy`,
      remedy: "End it with a rule instead.",
    });
  },
};

function ruleIn(id: string): Rule {
  return JSON.parse(id) as Rule;
}

function commandOn([table, chain, ...words]: Rule, verb: string): string[] {
  const program = table.startsWith(IPV6) ? "ip6tables" : "iptables";
  const manner = ["--wait", LOCK_PATIENCE_SECONDS, "--table", table.replace(IPV6, "")];
  return [program, ...manner, verb, chain, ...words];
}
