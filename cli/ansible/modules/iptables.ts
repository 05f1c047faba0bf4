import { isMap, textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";
import { expressionOr, isOneOf, listed, stateOf, unless } from "./choices.ts";
import { option } from "./command-words.ts";
import { step, type Converter } from "./converter.ts";

/** iptables tells rules apart by the order of their matches, so these keep Ansible's. */
const FIRST = { protocol: "-p", source: "-s", destination: "-d" };
const TARGET = {
  gateway: "--gateway",
  log_prefix: "--log-prefix",
  log_level: "--log-level",
  to_destination: "--to-destination",
};
const MIDDLE = {
  to_source: "--to-source",
  goto: "-g",
  in_interface: "-i",
  out_interface: "-o",
  source_port: "--sport",
  destination_port: "--dport",
  to_ports: "--to-ports",
  set_dscp_mark: "--set-dscp",
  set_dscp_mark_class: "--set-dscp-class",
};

export const iptables: Converter = {
  names: ["iptables"],
  convert({ args }) {
    args.pass("wait", "numeric");
    const ipv6 = isOneOf(args.take("ip_version"), "ipv6");
    const [table, chain] = [args.take("table"), args.take("chain")];
    if (args.literalFlag("flush")) {
      const program =
        typeof ipv6 === "string"
          ? `{{ 'ip6tables' if ${expressionOf(ipv6)} else 'iptables' }}`
          : `ip${ipv6 ? 6 : ""}tables`;
      return step({
        command: [program, "--wait", ...option("-t", table), "--flush", ...option("", chain)].join(
          " ",
        ),
      });
    }

    const rule = ruleOf(args, ipv6 === true).join(" ") || undefined;
    const isInserted = args.literal("action") === "insert";
    const number = args.take("rule_num") ?? "first";
    const [policy, ownChain] = [args.take("policy"), unless(false, args.flag("chain_management"))];
    const work =
      policy === undefined
        ? { rule, position: rule && (isInserted ? number : "last"), ownChain }
        : { policy };
    return step({
      iptables: { chain, table, ...work, state: stateOf(args), ipv6: unless(false, ipv6) },
    });
  },
};

function ruleOf(args: Arguments, isIpv6: boolean): string[] {
  const options = (table: Record<string, string>): string[] =>
    Object.entries(table).flatMap(([name, flag]) => negatable(flag, args.take(name)));
  const matches = [listed(args.take("match")) ?? []].flat();
  /** An extension is named once, before its options. */
  const within = (extension: string, words: string[]): string[] =>
    words.length === 0 || matches.includes(extension) ? words : ["-m", extension, ...words];
  const isLogged = args.has("log_prefix") || args.has("log_level");
  const jump =
    args.take("jump") ?? (isLogged ? "LOG" : args.has("reject_with") ? "REJECT" : undefined);
  const states = joined(args.take("ctstate"));
  const syn = { match: ["--syn"], negate: ["! --syn"] }[args.literal("syn") ?? ""] ?? [];
  return [
    ...options(FIRST),
    ...matches.flatMap((it) => option("-m", it)),
    ...tcpFlagsOf(args),
    ...option("-j", jump),
    ...options(TARGET),
    ...option("-m multiport --dports", joined(args.take("destination_ports"))),
    ...options(MIDDLE),
    ...syn,
    ...(matches.includes("state")
      ? option("--state", states)
      : option(matches.includes("conntrack") ? "--ctstate" : "-m conntrack --ctstate", states)),
    ...within("iprange", options({ src_range: "--src-range", dst_range: "--dst-range" })),
    ...within("set", [
      ...options({ match_set: "--match-set" }),
      ...option("", args.take("match_set_flags")),
    ]),
    ...within("limit", options({ limit: "--limit", limit_burst: "--limit-burst" })),
    ...within("owner", options({ uid_owner: "--uid-owner" })),
    ...within("owner", options({ gid_owner: "--gid-owner" })),
    ...options({
      reject_with: "--reject-with",
      icmp_type: isIpv6 ? "--icmpv6-type" : "--icmp-type",
    }),
    ...option("-m comment --comment", args.take("comment")),
  ];
}

function negatable(flag: string, value: Value | undefined): string[] {
  const isNegated = typeof value === "string" && value.startsWith("!");
  return isNegated ? option(`! ${flag}`, value.slice(1).trim()) : option(flag, value);
}

function joined(list: Value | undefined): Value | undefined {
  if (Array.isArray(list)) return list.map((it) => textOf(it)).join();
  if (!isTemplate(list)) return list;
  const text = `[${expressionOr(list, "")}] | flatten | join(',')`;
  return `{{ ${text} | default(omit, true) }}`;
}

function tcpFlagsOf(args: Arguments): string[] {
  const given = args.take("tcp_flags");
  if (given === undefined) return [];
  if (!isMap(given)) throw args.gap("tcp_flags", "is converted only as a map");
  return [
    ...option("--tcp-flags", joined(given.get("flags"))),
    ...option("", joined(given.get("flags_set"))),
  ];
}
