// The modules that keep one entry among those of other tools.
import { beforeAll, expect, test } from "vitest";
import { effort } from "../../support/effort.ts";
import { EXCHANGE, useHost } from "../support/host.ts";
import { offerTestPackages, serveExchange, SHOP } from "../support/shop.ts";
import { KEY, makeKey } from "../support/signing.ts";
import { failuresOf, steps } from "../support/steps.ts";

const host = useHost();

const STATE = `set +e
  crontab -l; debconf-show t-app; update-alternatives --query nap; update-alternatives --query awk
  iptables -S; ip6tables -S; cat /etc/apt/sources.list /etc/locale.gen; locale -a
  find /etc/apt -type f | sort | xargs sha256sum; rpm -q gpg-pubkey; :`;

let fingerprint: string;

beforeAll(async () => {
  fingerprint = await offerTestPackages(host);
  await serveExchange(host);
  await host.sh(`echo '@daily theirs' | crontab -; echo '# deb file:/srv/old ./' >> /etc/apt/sources.list
    iptables -A INPUT -j ACCEPT`);
});

test("each is planned, made once, and taken back by a revert", async () => {
  const before = await host.sh(STATE);
  const { run } = await host.converge(
    steps(
      "crontab: {name: ours, hour: 3, minute: 0, job: work}",
      "debconf: {package: t-app, question: t-app/secret, type: password, value: hunter2}",
      "alternative: {name: nap, link: /usr/local/bin/nap, path: /usr/bin/sleep}",
      "alternative: {name: awk, path: /usr/bin/true, priority: 1}",
      "iptables: {chain: OURS, ownChain: true, rule: -j RETURN, ipv6: true}",
      "iptables: {chain: INPUT, rule: -p udp -j DROP, position: last}",
      "iptables: {chain: FORWARD, policy: DROP}",
      'aptSource: {line: "deb file:/srv/old ./"}',
      `aptSource: {file: shop, fields: {Types: deb, URIs: "${SHOP}/main", Suites: ./, Signed-By: "${SHOP}/key.asc", PDiffs: false}}`,
      `packageKey: {from: "${SHOP}/key.asc", id: ${fingerprint}}`,
      ...effort([], ["locale: en_GB.UTF-8"]),
    ),
  );
  expect(
    await host.sh(
      "crontab -l; readlink /etc/alternatives/awk; iptables -S INPUT; tail -1 /etc/apt/sources.list",
    ),
  ).toBe(
    "@daily theirs\n#tend: ours\n0 3 * * * work\n/usr/bin/true\n-P INPUT ACCEPT\n-A INPUT -j ACCEPT\n-A INPUT -p udp -j DROP\ndeb file:/srv/old ./\n",
  );
  expect(await host.sh("echo GET t-app/secret | debconf-communicate")).toBe("0 hunter2\n");
  expect(await host.sh("cat /etc/apt/sources.list.d/shop.sources")).toContain(
    "Signed-By: /etc/apt/keyrings/shop.asc\nPDiffs: no\n",
  );

  expect(await host.report(["revert", run])).toMatchObject({ status: "succeeded" });
  expect(await host.sh(STATE)).toBe(before);
});

test("a key that is not the one named is never trusted", async () => {
  const failures = await failuresOf(
    host,
    `packageKey: {from: ${KEY}, id: DEADBEEF}`,
    "packageKey: {from: /etc/passwd}",
  );
  expect(failures).toEqual([
    `the key that was found is ${fingerprint}, not DEADBEEF`,
    "/etc/passwd is not a whole OpenPGP public key",
  ]);
});

test.for(effort([], ["rpm"]))("%s trusts a key until it is taken back", async () => {
  const id = await makeKey(host, "rsa", "rsa2048");
  const { run } = await host.converge(
    steps(`packageKey: {from: ${EXCHANGE}/rsa.asc, manager: dnf}`),
  );
  expect(await host.sh("rpm -q gpg-pubkey")).toContain(id.slice(-8).toLowerCase());
  await host.report(["revert", run]);
  expect((await host.attempt("rpm -q gpg-pubkey")).status).toBe(1);
});

test("a key pair is replaced only when that is asked for", async () => {
  const pair = (fields: string) => steps(`sshKey: {path: /etc/ssh/own, ${fields}}`);
  await host.apply(pair("owner: mail"));
  expect(await host.sh("stat -c '%U %a' /etc/ssh/own*")).toBe("mail 600\nmail 644\n");
  expect(await host.apply(pair("type: ecdsa"))).toMatchObject({ changed: 0 });
  await host.apply(pair("type: ecdsa, replace: true"));
  expect(await host.sh("ssh-keygen -y -f /etc/ssh/own")).toMatch(/^ecdsa-/);
});
