import { X509Certificate } from "node:crypto";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { object } from "../support/manifests.ts";
import { Site } from "../support/site.ts";
import { clientWith, codeOf, tokenOnly, userOf } from "../operations/support.ts";
import { FAILED_REQUESTS, texts, title, useChromium } from "./support.ts";

const NO_BROWSER = { BROWSER: undefined, DISPLAY: undefined, WAYLAND_DISPLAY: undefined };

const cluster = useCluster("--nodes", "1", "--store", "embedded");
const openPage = useChromium();

function redeem({ httpUrl, code }: { httpUrl: string; code: string }) {
  return fetch(`${httpUrl}/ui/session`, { method: "POST", body: code });
}

function clientOf(token: string) {
  return clientWith(cluster, tokenOnly(cluster, token));
}

test("tend ui hands the browser a link that works once, and leaves no trace in the URL", async () => {
  const [browser, given] = ["browser", "given"].map((it) => join(cluster.folder, it));
  writeFileSync(browser, `#!/bin/sh\nprintf %s "$1" >${given}\n`);
  chmodSync(browser, 0o755);
  const { stdout } = await ok(cluster.tend(["ui"], { env: { BROWSER: browser } }));
  await expect.poll(() => readIfAny(given)).toContain("/ui/#code=");
  const url = readIfAny(given)!;
  expect(stdout).toBe(`Opened ${url.split("#")[0]} as admin.\n`);

  const page = await openPage(url, { expected: FAILED_REQUESTS });
  await title(page).toEqual(["Nodes"]);
  expect(page.url()).toBe(new URL("/ui/nodes", url).href);
  const latecomer = await openPage(url, { expected: FAILED_REQUESTS, profile: {} });
  await texts(latecomer.getByRole("alert")).toEqual([expect.stringContaining("has been used")]);

  const tab = await page.context().newPage();
  await tab.goto(new URL(url).origin);
  await title(tab).toEqual(["Nodes"]);
  const token = await tab.evaluate(() => localStorage.getItem("tend.token"));
  await tab.getByRole("button", { name: "Sign out" }).click();
  await title(page).toEqual(["Sign in"]);
  onTestFinished(() => tab.close());
  await expect.poll(() => codeOf(clientOf(token!).users.whoAmI())).toBe("Unauthenticated");
});

test("without a browser that works it prints the link, and it sends no code over plain HTTP", async () => {
  for (const env of [NO_BROWSER, { BROWSER: "false" }]) {
    expect((await ok(cluster.tend(["ui"], { env }))).stdout).toMatch(/^http:\S+#code=\w+\n$/);
  }
  const refusal = await cluster.tend(["ui", "--url", "http://tend.example.com"]);
  expect(refusal).toMatchObject({ status: 2, stderr: expect.stringContaining("loopback") });
});

test("of many who race for a code one gets a token, which only reads", async () => {
  const offer = await cluster.api.users.createSignInCode();
  for (const asToken of [offer.code, offer.code.replace("once", "tend")]) {
    expect(await codeOf(clientOf(asToken).users.whoAmI())).toBe("Unauthenticated");
  }
  const answers = await Promise.all([1, 2, 3, 4].map(() => redeem(offer)));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 401, 401, 401]);
  const { token } = await answers.find((it) => it.ok)!.json();
  expect((await redeem({ ...offer, code: token.replace("tend", "once") })).status).toBe(401);

  const session = clientOf(token);
  expect((await session.list({ kind: "users" })).items).not.toEqual([]);
  const changes = [
    session.create(object("Variable", "x", { values: {} })),
    session.invite({ roles: ["work"] }),
    session.users.createToken(),
    session.users.createSignInCode(),
    session.users.revoke("admin"),
  ];
  expect(await Promise.all(changes.map(codeOf))).toEqual(changes.map(() => "Denied"));
});

test("a session ends with the credential that asked for it, and a code expires", async () => {
  await userOf(cluster, "reader", "viewer");
  const parent = await cluster.api.users.createToken({ user: "reader", ttlMs: 600_000 });
  const { users } = clientOf(parent.token);
  const session = await (await redeem(await users.createSignInCode())).json();
  expect(session.expiresAt).toBe(parent.expiresAt);

  const brief = await users.createSignInCode({ ttlMs: 1000 });
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(brief.expiresAt));
  expect((await redeem(brief)).status).toBe(401);

  // Signing out with a token that was pasted leaves it to its other users.
  const headers = { authorization: `Bearer ${parent.token}` };
  await fetch(`${brief.httpUrl}/ui/session`, { method: "DELETE", headers });
  expect(await codeOf(clientOf(session.token).users.whoAmI())).toBe("OK");
  await cluster.api.users.revoke("reader", parent.id);
  expect(await codeOf(clientOf(session.token).users.whoAmI())).toBe("Unauthenticated");
});

test("the page's policy stops markup, inline code, other origins and framing", async () => {
  const { httpUrl } = await cluster.api.users.createSignInCode();
  const { headers } = await fetch(`${httpUrl}/ui/any/route`);
  const policy = headers.get("content-security-policy")!;
  expect(policy).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|:/);
  const cached = { "if-none-match": headers.get("etag")! };
  expect((await fetch(`${httpUrl}/ui`, { headers: cached })).status).toBe(304);

  const page = await openPage(httpUrl, { expected: /TrustedHTML/ });
  await expect(page.evaluate(() => (document.body.innerHTML = "<b>"))).rejects.toThrow(
    "TrustedHTML",
  );
});

test("a real peer's dashboard is reached over HTTPS, or through a relay that checks it", async () => {
  const site = await new Site().found(["--store", "embedded"]);
  const { url, fingerprint } = await site.json(["ui"]);
  expect(fingerprint).toBe(new X509Certificate(site.home("n1").credentials.cert).fingerprint256);
  await title(await openPage(url, { profile: { ignoreHTTPSErrors: true } })).toEqual(["Nodes"]);

  const relay = site.launch(["ui", "--relay", "--no-open"]);
  onTestFinished(() => void relay.child.kill());
  await expect.poll(() => relay.output.stdout).toMatch(/^http:\/\/127.0.0.1:.*\n/);
  const page = await openPage(relay.output.stdout.trim(), { profile: {} });
  await page.getByRole("link", { name: "n1: alive" }).waitFor();

  const astray = await cluster.tend(["ui", "--relay", "--url", new URL(url).origin]);
  expect(astray).toMatchObject({ status: 1, stderr: expect.stringContaining("cannot relay") });
});
