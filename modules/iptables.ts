import { flag, matching, oneOf, parsedText } from "../apis/schema/fields.ts";
import { commandLine, defineResource, presence, type Claims } from "../engine/module/index.ts";
import {
  CHAIN,
  CHAIN_FACET,
  IPV6,
  RULE,
  type Position,
  type Rule,
} from "./firewall/iptables-kinds.ts";
import { hasTool } from "./system/tools.ts";

type Wish = true | null;

const position = parsedText(
  "a position",
  "Write first, last or a number.",
  (text): Position | undefined => {
    if (text === "first" || text === "last") return text === "first" ? 1 : text;
    return /^[1-9]\d*$/.test(text) ? Number(text) : undefined;
  },
);

export const iptables = defineResource({
  name: "iptables",
  summary: "One rule in a chain that others write in too, such as Docker, or a chain's policy.",
  example: `
    - iptables: { chain: DOCKER-USER, rule: -i lab -j ACCEPT, optional: true }
    - iptables: { chain: INPUT, rule: -p tcp --dport 22 -j ACCEPT, position: last, ipv6: true }
  `,
  notes: [
    "It lasts until the host boots, and a rule that is there is never moved. For a firewall of " +
      "your own, use [nftables](nftables.md).",
  ],
  givesWay: true,
  kind: RULE,
  facets: { chain: CHAIN_FACET },
  subject: ["rule", "chain"],
  parameters: {
    chain: matching(/^[A-Za-z][\w-]{0,27}$/, "a chain's name", "Write it like FORWARD.", {
      also: [],
    }).describe("The chain, which must exist unless `ownChain` is given."),
    table: oneOf("filter", "nat", "mangle", "raw", "security")
      .default("filter")
      .describe("The chain's table."),
    rule: commandLine().optional().describe("Its matches and target, as `iptables` takes them."),
    position: position
      .optional()
      .describe("Where a new rule goes: `first`, which is the default, `last` or a number."),
    policy: oneOf("ACCEPT", "DROP")
      .optional()
      .describe("What a built-in chain does where no rule matches."),
    ownChain: flag()
      .optional()
      .describe("Makes the chain. With `state: absent` and no `rule`, removes it."),
    ipv6: flag().default(false).describe("Uses `ip6tables`."),
    state: presence(),
    optional: flag().default(false).describe("Does nothing on a host without that chain."),
  },
  syntax: { rule: "words" },
  needs: [{ anyOf: ["rule", "policy", "ownChain"] }],

  async claims(spec, host): Promise<Claims<Wish>> {
    const { rule, position, policy = null, ownChain } = spec;
    const chain: Rule = [`${spec.ipv6 ? IPV6 : ""}${spec.table}`, spec.chain];
    const id = JSON.stringify(chain);
    if (spec.optional && !(hasTool("iptables") && (await CHAIN.read(id, host)))) return [];

    const wish = spec.state === "present" || null;
    const claims: Claims<Wish> = [];
    if (policy || (ownChain && (wish || !rule))) {
      claims.push({
        facet: "chain",
        id,
        part: policy ? "policy" : "existence",
        wish: wish && { policy },
      });
    }
    const options = position && { position };
    if (rule)
      claims.push({ id: JSON.stringify([...chain, ...rule]), part: "whole", wish, options });
    return claims;
  },

  want: (wish: Wish) => wish,
});
