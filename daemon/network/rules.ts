// The nftables rules that keep a Network to itself. `own` is the node's entry among the members.
// Every packet passes the filter chains, so those are few, and ask the cheapest question first.
import type { Layout } from "./layout.ts";
import { namesOf } from "./naming.ts";

export function rulesOf(layout: Layout): string {
  const { cidr, serviceCidr, plainPorts } = layout;
  const { bridge, tunnel } = namesOf(layout);
  const leadsOutside = `oifname != "${tunnel}" oifname != "${bridge}" oifname != "lo"`;
  const toTunnels =
    plainPorts.length === 0 ? "" : `\n  udp dport { ${plainPorts.join(", ")} } goto to_a_tunnel`;

  return `chain to_a_tunnel {
  fib daddr type != unicast drop
  ip daddr != { ${cidr}, ${serviceCidr} } drop
}
chain from_bridge {
  meta nfproto ipv6 drop
  ip saddr != {{ own.subnet }} drop comment "forged"${toTunnels}
}
chain from_tunnel {
  ip daddr != {{ own.subnet }} drop comment "not for this node"${toTunnels}
}
chain arriving {
  type filter hook prerouting priority raw;
  iifname "${bridge}" goto from_bridge
  iifname "${tunnel}" goto from_tunnel
  ip saddr ${cidr} iifname != "lo" drop comment "forged"
  ip daddr ${cidr} iifname != "lo" drop comment "from outside"
  ip daddr ${serviceCidr} drop comment "from outside"
}
chain unserved {
  meta l4proto tcp reject with tcp reset
  reject
}
chain forward {
  type filter hook forward priority filter;
  ip daddr ${serviceCidr} goto unserved
}
chain output {
  type nat hook output priority 0;
  ip daddr ${serviceCidr} goto unserved
}
chain leaving {
  type filter hook postrouting priority filter;
  ip daddr ${cidr} ${leadsOutside} drop comment "never outside the tunnel"
  icmp type redirect oifname "${bridge}" drop comment "answers must pass the gateway"
}
chain to_unpublished {
  oifname "docker0" drop
  oifname "podman*" drop
  oifname "cni-podman*" drop
}
chain masquerading {
  type nat hook postrouting priority 99;
  ip saddr ${cidr} ct status & dnat == 0 jump to_unpublished
  ip saddr {{ own.subnet }} ${leadsOutside} masquerade
}`;
}
