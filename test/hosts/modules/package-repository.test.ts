import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { publish, statusOf, useOnly } from "../support/debs.ts";
import { EXCHANGE, useHost } from "../support/host.ts";
import { GPG, makeKey } from "../support/signing.ts";
import { failuresOf, steps } from "../support/steps.ts";

const host = useHost();
const SITE = "http://127.0.0.1:8000";
const fingerprints = { key: "", stranger: "" };

const repository = (fields: string) =>
  `packageRepository: {name: vendor, url: "${SITE}/vendor", suite: ./, ${fields}}`;
const fetched = (file: string) =>
  repository(`keyUrl: "${SITE}/${file}", fingerprint: "${fingerprints.key}"`);
const exchanged = (name: string) => readFileSync(join(host.exchange, name));
const files = () => host.sh("find /etc/apt -name 'vendor.*' | sort");

beforeAll(async () => {
  fingerprints.key = await makeKey(host);
  fingerprints.stranger = await makeKey(host, "stranger", "rsa2048");
  await publish(host, "vendor", [{ name: "t-agent" }]);
  await useOnly(host);
  await host.sh(`cd ${EXCHANGE}
    ${GPG} --export > both.gpg; ${GPG} --export-secret-keys =key > secret.gpg
    head -c 100 both.gpg > cut.gpg
    systemd-run --quiet --same-dir python3 -m http.server --bind 127.0.0.1 8000`);
  const isServing = async () => (await host.attempt(": </dev/tcp/127.0.0.1/8000")).status === 0;
  await vi.waitUntil(isServing, { timeout: 20_000 });
});

test("a key that is not the one expected, or a broken entry, is never written", async () => {
  const { key, stranger } = fingerprints;
  const failures = await failuresOf(
    host,
    ...["stranger.asc", "both.gpg", "secret.gpg", "cut.gpg", "vendor/", "gone"].map(fetched),
    repository(`keyUrl: "${SITE}/key.asc"`),
    repository("unsigned: false"),
    repository("unsigned: true, components: main"),
  );
  expect(failures).toEqual([
    `${SITE}/stranger.asc holds ${stranger}, not ${key}`,
    `${SITE}/both.gpg holds ${key} and ${stranger}, not ${key}`,
    `${SITE}/secret.gpg is not a whole OpenPGP public key`,
    `${SITE}/cut.gpg is not a whole OpenPGP public key`,
    `${SITE}/vendor/ is not a whole OpenPGP public key`,
    `${SITE}/gone answered with status 404`,
    expect.stringContaining('needs "fingerprint"'),
    "a repository that is signed needs its key",
    expect.stringContaining("has no components"),
  ]);
  expect(await files()).toBe("");
});

test("apt installs nothing from a repository that another key signed", async () => {
  const key = JSON.stringify(exchanged("stranger.asc").toString());
  const [, failure] = await failuresOf(host, repository(`key: ${key}`), "package: {name: t-agent}");
  expect(failure).toContain("NO_PUBKEY");
  expect(await statusOf(host, "t-agent")).toBe("");
});

test("a signed repository is installed from, and its key is fetched only while it is lacking", async () => {
  const { plan } = await host.converge(steps(fetched("key.asc"), "package: {name: t-agent}"));
  expect(plan.steps).toMatchObject([
    { status: "changed" },
    { status: "unknown", note: expect.stringContaining("changes the repositories") },
  ]);
  expect(await statusOf(host, "t-agent")).toBe("1.0 install ok installed");
  expect(await host.apply(steps(fetched("gone")))).toMatchObject({ unchanged: 1 });
});

test("a key is the same however it was saved, and a file may hold several", async () => {
  const text = exchanged("key.asc").toString().replace("\n\n", "\nComment: ours\n\n");
  const shipped = {
    "files/windows.asc": `\uFEFF${text.replaceAll("\n", " \r\n")}`,
    "files/both.gpg": exchanged("both.gpg"),
  };
  const apply = (file: string) =>
    host.apply(steps(repository(`keySource: ${file}`)), { files: shipped });
  expect(await apply("windows.asc")).toMatchObject({ unchanged: 1 });
  expect(await apply("both.gpg")).toMatchObject({ changed: 1 });
  await host.sh("rm -r /var/lib/apt/lists/*; apt-get update -qq -o APT::Update::Error-Mode=any");
  const listing = await host.sh(`${GPG} --show-keys /etc/apt/keyrings/vendor.asc`);
  expect(listing.match(/\b\w{40}\b/g)).toEqual(Object.values(fingerprints));
});

test("a second entry for a repository, which would stop apt, is refused until the first is gone", async () => {
  await host.converge(steps("packageRepository: {name: vendor, state: absent}"));
  expect(await files()).toBe("");

  const old = "/etc/apt/sources.list.d/old.list";
  await host.write(old, `deb [arch=all trusted=yes] ${SITE}/vendor/ ./\n`);
  expect(await failuresOf(host, fetched("key.asc"))).toEqual([expect.stringContaining(old)]);
  await host.converge(steps(`file: {path: ${old}, state: absent}`, fetched("key.asc")));
});

test("a password in the URL is for root alone", async () => {
  const url = "http://ada:hunter2@127.0.0.1:8000/private";
  await host.apply(
    steps(`packageRepository: {name: own, url: "${url}", suite: a, unsigned: true}`),
  );
  expect(await host.sh("stat -c %a /etc/apt/sources.list.d/own.sources")).toBe("600\n");
});
