import { createHash, generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { Secrets, secretsOf } from "../../../engine/secrets/secrets.ts";
import { temporaryFolder } from "../../support/temporary.ts";

const PASSWORD = `it's "p@ss w/örd"\\9`;

function knowing(...texts: string[]) {
  const secrets = new Secrets();
  secrets.learn(texts);
  return secrets;
}

const base64 = (text: string) => Buffer.from(text).toString("base64");
const noise = (seed: string, bytes: number) =>
  createHash("shake256", { outputLength: bytes }).update(seed).digest();

test.each([
  ["as it is", PASSWORD],
  ["in base64", base64(PASSWORD)],
  ["in hex", Buffer.from(PASSWORD).toString("hex")],
  ["in upper-case hex", Buffer.from(PASSWORD).toString("hex").toUpperCase()],
  ["in JSON", String.raw`it's \"p@ss w/örd\"\\9`],
  ["in ASCII JSON", String.raw`it's \"p@ss w/\u00f6rd\"\\9`],
  ["in a URL's path", "it%27s%20%22p%40ss%20w/%C3%B6rd%22%5C9"],
  ["in a URL's query", "it%27s+%22p%40ss+w%2F%C3%B6rd%22%5C9"],
  ["quoted for a shell", String.raw`it'\''s "p@ss w/örd"\9`],
  ["cut short", PASSWORD.slice(0, 12)],
])("a secret is hidden %s", (_, form) => {
  expect(knowing(PASSWORD).mask(`<${form}>`)).toBe("<[secret]>");
});

test("a secret is hidden wherever it starts in a longer base64 text", () => {
  for (const user of ["a", "ab", "abc"]) {
    const header = base64(`${user}:s3cret`);
    expect(knowing("s3cret").mask(header)).toMatch(/^\w{3,6}\[secret\][\w=]{0,3}$/);
    expect(knowing("s3cret").isIn(header)).toBe(true);
  }
});

test("what a secret in base64 stands for is hidden too", () => {
  const key = noise("key", 32);
  const secrets = knowing(base64("open sesame\n"), key.toString("base64"));
  expect(secrets.mask(`open sesame, ${key.toString("hex")}`)).toBe("[secret], [secret]");
});

test("each line of a secret is one, and so is each value if it is JSON", () => {
  const secrets = knowing("first\r\n  other\n}", '{"data": {"pin": 90210, "word": "hush"}}');
  expect(secrets.mask("other} first data pin 90210 hush")).toBe(
    "[secret]} [secret] data pin [secret] [secret]",
  );
});

test("secrets that overlap are hidden together", () => {
  expect(knowing("abcde", "defgh").mask("-abcdefgh-")).toBe("-[secret]-");
});

test("what is in most texts by chance is no secret", () => {
  const secrets = knowing("ok", "true", "------", "");
  expect(secrets.mask("ok true ------")).toBe("ok true ------");
});

test("a public key does not hold the secret that it was made from", () => {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const pem = privateKey.export({ type: "pkcs1", format: "pem" }).toString();
  const secrets = knowing(pem);
  expect(secrets.isIn(`# the key\n${pem}`)).toBe(true);
  expect(secrets.isIn(publicKey.export({ type: "pkcs1", format: "pem" }).toString())).toBe(false);
});

test("a piece of a large secret is hidden whole", () => {
  const large = noise("large", 1_500_000).toString("base64");
  expect(knowing(large).mask(`<${large.slice(1_000_001, 1_000_200)}>`)).toBe("<[secret]>");
});

test("a host remembers a TaskBook's last secrets, but not those of a plan", () => {
  const folder = temporaryFolder();
  const word = (number: number) => noise(String(number), 5).toString("hex");
  secretsOf(folder, "a/web").learn("oldest");
  secretsOf(folder, "a/web").learn(Array.from({ length: 100 }, (_, number) => word(number)));
  secretsOf(folder, "a/web").learn("newest");
  secretsOf(folder, "a/web", true).learn("planned");

  const text = `oldest ${word(99)} newest planned`;
  expect(secretsOf(folder, "a/web").mask(text)).toBe("oldest [secret] [secret] planned");
  expect(secretsOf(folder, "a/web").isIn(text)).toBe(false);
  expect(secretsOf(folder, "a/db").mask(text)).toBe(text);
  expect(secretsOf(folder, "a/db").maskFound("newest")).toBe("[secret]");
});
