import { flag, matching, oneOf, text } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims } from "../engine/module/index.ts";
import { claimBoot } from "./firewall/boot.ts";
import { confined } from "./firewall/script.ts";
import { checkRules, TABLE, type TableState } from "./firewall/table.ts";
import { FILE_FACETS } from "./system/files.ts";
import { ON_RECEIPTS } from "./system/receipts.ts";

type Wish = TableState | null;

export const nftables = defineResource({
  name: "nftables",
  summary: "One firewall table, with exactly these chains, sets and rules.",
  example: `
    - nftables:
        table: firewall
        rules: |
          chain input {
            type filter hook input priority filter; policy drop;
            ct state established,related accept
            iifname lo accept
            meta l4proto { icmp, ipv6-icmp } accept
            tcp dport { {{ ports | join(", ") }} } counter accept
          }
  `,
  notes: [
    "The rules are checked first, in a plan too, and then replace the table in one " +
      "transaction. No other table is touched: rules that close the table or `include` a " +
      "file are refused.",
    "A change made with `nft` is drift. Counters, quotas, and the elements of a set that is " +
      "`dynamic` or has a `timeout` are not, and they start afresh when the table is replaced.",
    ON_RECEIPTS,
    "A systemd unit, `tend-nftables-FAMILY-TABLE`, loads it at boot before the network is " +
      "up. So write `iifname eth0`, since `iif eth0` fails until that interface exists.",
  ],
  kind: TABLE,
  facets: FILE_FACETS,
  subject: ["table"],
  parameters: {
    table: matching(/^[A-Za-z_][\w-]{0,63}$/, "a table's name", 'Use letters, digits and "_".', {
      also: [],
    }).describe("The table's name, which must not be a word of nft's own."),
    family: oneOf("inet", "ip", "ip6", "arp", "bridge", "netdev")
      .default("inet")
      .describe("The packets that it sees. `inet` is IPv4 and IPv6."),
    state: presence(),
    rules: text().optional().describe("What goes between the table's braces."),
    template: text().optional().describe("The same from a template, as for `file`."),
    atBoot: flag().default(true).describe("Whether it is loaded again at each boot."),
  },
  syntax: { template: "templateFile" },
  exclusive: [["rules", "template"]],
  needs: [{ anyOf: ["rules", "template"], state: "present" }],
  reach: ({ table, family = "inet" }) =>
    table === undefined ? [] : [{ kind: TABLE, id: `${family} ${table}` }],

  async claims(spec, host, files): Promise<Claims<Wish>> {
    const id = `${spec.family} ${spec.table}`;
    if (spec.state === "absent") {
      return [{ id, part: "whole", wish: null }, ...claimBoot(id, null, host)];
    }
    const given = spec.template === undefined ? spec.rules : files.render(spec.template);
    const rules = confined(given ?? "");
    await checkRules(id, rules, host);
    const lasting = claimBoot(id, spec.atBoot ? rules : null, host);
    return [{ id, part: "whole", wish: { rules } }, ...lasting];
  },

  want: (wish: Wish) => wish,
});
