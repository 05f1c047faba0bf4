import { generateKeyPairSync } from "node:crypto";
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { Header, type HeaderData } from "tar";
import { describe, expect, test } from "vitest";
import { build, genericInstance, KEY, LANGUAGES, parcelOf } from "../support/runtimes.ts";
import { serve, signatureOf } from "../support/runtimes.ts";
import { temporaryFolder } from "../support/temporary.ts";

const SOURCES = {
  node: {
    hello: { "index.js": 'export default () => new Response("hello");' },
    throwing: { "index.js": 'throw new Error("no database"); export default () => {};' },
    looping: { "index.js": 'export default () => { console.log("looping"); for (;;); };' },
  },
  python: {
    hello: { "main.py": 'def handler(request): return "hello"' },
    throwing: { "main.py": 'raise SystemExit("no database")\ndef handler(request): pass' },
    looping: { "main.py": 'def handler(request):\n print("looping")\n while True: pass' },
  },
};

function tarOf(...entries: HeaderData[]) {
  const tar = Buffer.alloc(512 * (entries.length + 2));
  entries.forEach((entry, index) => {
    new Header({ type: "File", size: 0, mode: 0o644, ...entry }).encode(tar, 512 * index);
  });
  return tar;
}

describe.each(LANGUAGES)("a generic %s instance", (language) => {
  const { hello, throwing, looping } = SOURCES[language];

  test("takes only signed code, only from its node, and only once", async () => {
    const [{ tar }, instance] = await Promise.all([
      build(language, hello),
      genericInstance(language),
    ]);
    const altered = Buffer.from(tar.toString("latin1").replace("hello", "jello"), "latin1");
    const stranger = generateKeyPairSync("ed25519").privateKey;
    const refused = await Promise.all([
      instance.post(parcelOf(tar), { "tend-key": "a guess" }),
      instance.post(parcelOf(tar), { "tend-key": "" }),
      instance.post(parcelOf(tar, { signature: undefined })),
      instance.post(parcelOf(tar, { signature: "not hex" })),
      instance.post(parcelOf(tar, { signature: signatureOf(tar, stranger) })),
      instance.post(parcelOf(altered, { signature: signatureOf(tar) })),
      instance.post(Buffer.from("null\n")),
      instance.post(tar),
    ]);
    for (const answer of refused)
      expect(answer).toMatchObject({ status: 403, text: expect.stringMatching(/^.+\n$/) });
    expect(await instance.health({ headers: { "tend-key": `${KEY["tend-key"]}é` } })).toBe(403);
    expect((await instance.call("/", { method: "POST" }, parcelOf(tar))).status).toBe(503);
    expect(readdirSync(instance.scratch)).toEqual([]);

    const rivals = await Promise.all([1, 2, 3].map(() => instance.post(parcelOf(tar))));
    expect(rivals.map(({ status }) => status).sort()).toEqual([204, 409, 409]);
    expect((await instance.post(parcelOf(tar))).status).toBe(409);
    expect((await instance.call("/")).text).toBe("hello");
    expect(await instance.health()).toBe(204);
    expect(instance.log()).toBe("");
  });

  test("is spent if the function cannot be loaded", async () => {
    const [{ tar }, instance] = await Promise.all([
      build(language, throwing),
      genericInstance(language),
    ]);
    const answer = await instance.post(parcelOf(tar));
    expect(answer).toMatchObject({ status: 500, text: expect.stringContaining("no database") });
    await expect.poll(instance.log).toContain("no database");
    expect((await instance.post(parcelOf(tar))).status).toBe(409);
    expect((await instance.call("/")).status).toBe(503);
    expect(await instance.health()).toBe(503);
  });

  test.each<[string, (outside: string) => HeaderData[]]>([
    ["a path that climbs", (outside) => [{ path: `../${basename(outside)}/file` }]],
    [
      "a link",
      (outside) => [
        { path: "link", type: "SymbolicLink", linkpath: outside },
        { path: "link/file" },
      ],
    ],
  ])("unpacks nothing outside its folder by %s", async (_, entries) => {
    const outside = temporaryFolder();
    const instance = await genericInstance(language);
    expect((await instance.post(parcelOf(tarOf(...entries(outside))))).status).toBe(500);
    expect(readdirSync(outside)).toEqual([]);
  });

  test("is not well in an endless loop", async () => {
    const instance = await serve(language, build(language, looping), { timeoutMs: 100 });
    instance.call("/").catch(() => undefined);
    await expect.poll(instance.log).toContain("looping");
    const check = () => instance.health({ signal: AbortSignal.timeout(300) }).catch(() => "silent");
    await expect.poll(check).toBe({ node: "silent", python: 503 }[language]);
  });
});
