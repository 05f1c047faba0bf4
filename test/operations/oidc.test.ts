import { join } from "node:path";
import { generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchTend, ok, tend } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { CLIENT_ID, TestProvider } from "./openid-provider.ts";
import { clientWith, codeOf, tokenOnly } from "./support.ts";

const cluster = useCluster("--nodes", "1", "--store", "embedded");
const provider = new TestProvider();
const email = "on-call@example.com";
const whoIs = (token: string) => clientWith(cluster, tokenOnly(cluster, token)).users.whoAmI();

beforeAll(async () => {
  await provider.start(cluster.folder);
  const { issuer, ca } = provider;
  await cluster.apply(manifest("Config", "default", { oidc: { issuer, ca, clientId: CLIENT_ID } }));
  await cluster.json([
    "user",
    "add",
    "on-call",
    "--oidc",
    email,
    "--role",
    "viewer",
    "-n",
    "default",
  ]);
});
afterAll(() => provider.stop());

test("tend login goes through the provider's device flow, and then has the User's roles", async () => {
  const folder = temporaryFolder();
  const invocation = { cwd: folder, env: { TEND_CONFIG: "", XDG_CONFIG_HOME: folder } };
  const ca = join(cluster.folder, "config.pki", "ca.crt");
  await ok(
    tend(["context", "add", "prod", "--endpoints", cluster.endpoint("n1"), "--ca", ca], invocation),
  );
  expect((await tend(["get", "nodes"], invocation)).stderr).toContain("tend login");

  const login = launchTend(["login"], invocation);
  const instruction = () => /Open (\S+) and enter the code (\S+)\n/.exec(login.output.stderr);
  await expect.poll(instruction).not.toBeNull();
  const [, url = "", code = ""] = instruction()!;
  await provider.approve(url, { user_code: code, login: "on-call", password: "any" });
  expect((await ok(login.ended)).stdout).toMatch(/^on-call, by a login.*\n {2}viewer in default/);
  expect((await tend(["get", "taskbooks"], invocation)).status).toBe(0);
  expect((await tend(["exec", "--all", "--", "true"], invocation)).stderr).toContain(
    "may not do that",
  );
});

test("a token is refused unless it is the provider's, for this client, in time, and of a User", async () => {
  const now = Math.floor(Date.now() / 1000);
  const claims = {
    iss: provider.issuer,
    aud: CLIENT_ID,
    iat: now,
    exp: now + 600,
    email,
    email_verified: true,
  };
  const wrong = {
    forged: await provider.sign({ email }, (await generateKeyPair("RS256")).privateKey),
    unsigned: new UnsecuredJWT(claims).encode(),
    "for another client": await provider.sign({ email, aud: "other" }),
    "of another issuer": await provider.sign({ email, iss: "https://other.invalid" }),
    expired: await provider.sign({ email, exp: now - 5 }),
    endless: await provider.sign({ email, exp: undefined }),
    unverified: await provider.sign({ email, email_verified: false }),
    "of no User": await provider.sign({ email: "other@example.com" }),
    "of a User's name": await provider.sign({ email: "admin", sub: "admin" }),
  };
  expect((await whoIs(await provider.sign({ email }))).user).toBe("on-call");
  for (const [what, token] of Object.entries(wrong))
    expect(await codeOf(whoIs(token)), what).toBe("Unauthenticated");
});

test("the provider's new key is taken up, and its old one dropped", async () => {
  const old = await provider.sign({ email });
  await provider.rotateKey("second");
  const fresh = await provider.sign({ email });
  await expect.poll(() => codeOf(whoIs(fresh)), { interval: 250 }).toBe("OK");
  expect(await codeOf(whoIs(old))).toBe("Unauthenticated");
});

test("revoking a user ends its logins so far, and no later one", async () => {
  const earlier = await provider.sign({ email });
  await cluster.json(["user", "revoke", "on-call"]);
  await expect(whoIs(earlier)).rejects.toThrow("has been revoked");
  const later = await provider.sign({ email, iat: Math.ceil(Date.now() / 1000) + 1 });
  expect(await codeOf(whoIs(later))).toBe("OK");
});

test("a made-up key does not cost the good ones while the provider is down", async () => {
  const good = await provider.sign({ email, iat: Math.ceil(Date.now() / 1000) + 2 });
  const madeUp = new SignJWT({}).setProtectedHeader({ alg: "RS256", kid: "made-up" });
  const forged = await madeUp.sign((await generateKeyPair("RS256")).privateKey);
  provider.stop();
  const refusal = () => whoIs(forged).catch(({ message }) => message);
  await expect.poll(refusal, { interval: 250 }).toContain(provider.issuer);
  expect(await codeOf(whoIs(good))).toBe("OK");
});
