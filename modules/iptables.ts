import { Problem } from "../apis/problem.ts";
import { flag, matching, oneOf } from "../apis/schema/fields.ts";
import { commandLine, defineResource, joinWords, presence } from "../engine/module/index.ts";
import type { Claims, Host, ResourceKind } from "../engine/module/index.ts";
import { failureOfTool, hasTool, runTool, tryTool } from "./system/tools.ts";

/** What iptables exits with when there is no such rule or chain. */
const NOT_THERE = 1;
const LOCK_PATIENCE_SECONDS = "10";

type Rule = [table: string, chain: string, ...words: string[]];
type Wish = true | null;

/** Its id is the JSON text of a `Rule`. */
const RULE: ResourceKind<true> = {
  name: "iptables",
  read: async (id, host) => ((await isThere(commandOn(ruleIn(id), "--check"), host)) ? true : null),
  async write({ id, after }, host) {
    await runTool(commandOn(ruleIn(id), after ? "--insert" : "--delete"), host);
  },
  view({ id, after }) {
    const [, chain, ...words] = ruleIn(id);
    return { lines: [`${after ? "new" : "remove"} rule in ${chain}: ${joinWords(words)}`] };
  },
};

export const iptables = defineResource({
  name: "iptables",
  summary: "One IPv4 rule in a chain that another program keeps, such as Docker.",
  example: `
    - iptables: { chain: DOCKER-USER, rule: -i lab -j ACCEPT, optional: true }
  `,
  notes: [
    "A new rule goes first in its chain, and lasts until the host boots. For a firewall of " +
      "your own, use [nftables](nftables.md).",
  ],
  givesWay: true,
  kind: RULE,
  subject: ["rule"],
  parameters: {
    chain: matching(/^[A-Za-z][\w-]{0,27}$/, "a chain's name", "Write it like FORWARD.", {
      also: [],
    }).describe("The chain, which must exist."),
    table: oneOf("filter", "nat", "mangle", "raw").default("filter").describe("The chain's table."),
    rule: commandLine().describe("Its matches and target, as `iptables` takes them."),
    state: presence(),
    optional: flag().default(false).describe("Does nothing on a host without that chain."),
  },
  syntax: { rule: "words" },

  async claims({ table, chain, rule, state, optional }, host): Promise<Claims<Wish>> {
    const hasChain = async (): Promise<boolean> =>
      hasTool("iptables") &&
      (await tryTool(commandOn([table, chain], "--list-rules"), host)).rc === 0;
    if (optional && !(await hasChain())) return [];
    const id = JSON.stringify([table, chain, ...rule]);
    return [{ id, part: "whole", wish: state === "present" || null }];
  },

  want: (wish: Wish) => wish,
});

function ruleIn(id: string): Rule {
  return JSON.parse(id) as Rule;
}

function commandOn([table, chain, ...words]: Rule, verb: string): string[] {
  return ["iptables", "--wait", LOCK_PATIENCE_SECONDS, "--table", table, verb, chain, ...words];
}

async function isThere(argv: string[], host: Host): Promise<boolean> {
  const result = await tryTool(argv, host);
  if (result.rc === 0 || result.rc === NOT_THERE) return result.rc === 0;
  throw new Problem(failureOfTool("iptables", result));
}
