import { expect, test } from "vitest";
import { useHost } from "../support/host.ts";

const host = useHost();

/** Most of this is spelled otherwise when nft lists it. */
const RULES = `# A } in a comment
set friends { type ipv4_addr; elements = { 10.0.0.2, 10.0.0.1 } }
set seen { type inet_service; flags dynamic, timeout; timeout 1h; }
chain input {
  type filter hook input priority 0;
  ct state related,established counter accept
  iif eth0 tcp dport {443,22} accept comment "a } in a string"
  tcp dport 7000-7100 add @seen { tcp dport } counter
  tcp dport {{ port }} reject with icmpx type admin-prohibited
}
`;

const apply = "steps: [{nftables: {table: wall, template: wall.nft}}]";
const spec = (port: number) => `vars: {port: ${port}}\n${apply}`;
const options = (rules = RULES) => ({ files: { "templates/wall.nft": rules } });
const knock = async (port: number) => (await host.attempt(`: </dev/tcp/127.0.0.1/${port}`)).stderr;
const ruleset = () => host.sh("nft --handle list ruleset");

test("a table filters traffic, and is replaced without touching another", async () => {
  await host.sh("nft add table inet other; nft add chain inet other kept");
  const other = await host.sh("nft --handle list table inet other");

  await host.converge(spec(81), options());
  expect(await knock(81)).toContain("No route to host");
  const { steps } = await host.converge(spec(82), options());
  expect(steps[0]?.diff).toMatch(/^-.*dport 81.*\n\+.*dport 82/m);
  expect(await knock(81)).toContain("Connection refused");
  expect(await host.sh("nft --handle list table inet other")).toBe(other);
});

test("traffic is not drift, and a hand edit is", async () => {
  await host.apply(spec(82), options());
  for (const port of [7001, 7002, 7003, 7004, 7005, 7006]) await knock(port);
  expect(await host.sh("nft list set inet wall seen")).toContain("7006");
  expect(await host.plan(spec(82), options())).toMatchObject({ changed: 0, unchanged: 1 });

  await host.sh("nft insert rule inet wall input tcp dport 82 accept");
  const { steps } = await host.converge(spec(82), options());
  expect(steps[0]?.diff?.match(/^[-+]\t.*/gm)).toEqual(["-\t\ttcp dport 82 accept"]);
  expect(await knock(82)).toContain("No route to host");

  await host.sh("nft add element inet wall friends { 10.0.0.3 }");
  expect(await host.plan(spec(82), options())).toMatchObject({ changed: 1 });
});

test("a plan, and rules that are refused, leave the firewall as it was", async () => {
  const before = await ruleset();
  expect(await host.plan(spec(83), options())).toMatchObject({ changed: 1 });
  const broken = options("chain input {\n  tcp dport nonsense accept\n}");
  for (const report of [await host.plan(spec(83), broken), await host.apply(spec(83), broken)]) {
    expect(report.problem?.message).toMatch(/^line 2: .*\n.*tcp dport nonsense/m);
  }
  const escape = options("}\nflush ruleset\ntable inet wall {");
  expect((await host.apply(spec(83), escape)).problem?.message).toContain("closes the table");
  const keyword = await host.plan("steps: [{nftables: {table: counter, rules: ''}}]");
  expect(keyword.problem?.message).toBe("the table's name is a word of nft's own");
  expect(await ruleset()).toBe(before);
});

test("a table outlasts a boot that flushes the ruleset, until it is removed", async () => {
  await host.apply(spec(84), options());
  await host.sh("systemctl enable nftables");
  await host.reboot();
  expect(await knock(84)).toContain("No route to host");
  expect(await host.plan(spec(84), options())).toMatchObject({ changed: 0, unchanged: 1 });

  await host.converge("steps: [{nftables: {table: wall, state: absent}}]");
  expect(await host.sh("nft list tables; find /etc /var/cache -name 'tend-*'")).toBe(
    "table inet filter\n",
  );
});
