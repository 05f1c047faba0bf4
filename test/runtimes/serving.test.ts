import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { answerOf, buildFolder, type Instance, type Language } from "../support/runtimes.ts";
import { LANGUAGES, parcelOf, startInstance } from "../support/runtimes.ts";

const POST = { method: "POST" };
const instances = {} as Record<Language, Instance>;

beforeAll(async () => {
  for (const language of LANGUAGES) {
    const { tar } = await buildFolder(language, join(import.meta.dirname, "fixtures", language));
    instances[language] = await startInstance(language);
    await instances[language].post(parcelOf(tar, { env: { GREETING: "grüß dich" } }));
  }
  return () => Promise.all(Object.values(instances).map(({ stop }) => stop()));
});

describe.each(LANGUAGES)("a %s function", (language) => {
  const call: Instance["call"] = (...args) => instances[language].call(...args);
  const open: Instance["open"] = (...args) => instances[language].open(...args);
  const log = () => instances[language].log();

  test("sees the method, query, headers and parameters", async () => {
    const headers = { "x-note": ["one", "two"], "tend-params": "name=J%C3%BCrgen+K&rest=a%2Fb" };
    const answer = await call("/describe?a=1+2&empty=", { method: "PATCH", headers });
    expect(answer.headers["content-type"]).toBe("application/json");
    expect(JSON.parse(answer.text)).toEqual({
      method: "PATCH",
      query: { a: "1 2", empty: "" },
      header: "one, two",
      params: { name: "Jürgen K", rest: "a/b" },
    });
  });

  test("has its environment and its files, but not the node's key", async () => {
    const { text } = await call("/surroundings");
    expect(JSON.parse(text)).toEqual({ greeting: "grüß dich", key: null, data: "beside the code" });
  });

  test.each([
    ["GET", "/text", { status: 200, text: "héllo", headers: { "content-length": "6" } }],
    ["HEAD", "/text", { status: 200, text: "", headers: { "content-length": "6" } }],
    ["GET", "/nothing", { status: 204, text: "" }],
    ["GET", "/cookies", { status: 201, headers: { "set-cookie": ["a=1", "b=2"] } }],
  ])("answers %s %s, and keeps the connection", async (method, path, expected) => {
    expect(await call(path, { method })).toMatchObject(expected);
    expect(await call("/text")).toMatchObject({ text: "héllo", reused: true });
  });

  test("answers HEAD without reading a stream to its end", async () => {
    expect(await call("/endless", { method: "HEAD" })).toMatchObject({ status: 200, text: "" });
  });

  test("reads JSON", async () => {
    expect(JSON.parse((await call("/json", POST, '{"a":"é"}')).text)).toEqual([{ a: "é" }]);
  });

  test("may leave a body unread", async () => {
    expect((await call("/text", POST, Buffer.alloc(2 ** 20))).text).toBe("héllo");
    expect((await call("/text")).text).toBe("héllo");
  });

  test("answers while the request still comes in", async () => {
    const { outgoing, response } = open("/echo", POST);
    outgoing.write("first");
    const incoming = await response;
    await once(incoming, "readable");
    expect(String(incoming.read())).toBe("first");
    const rest = randomBytes(2 ** 21).toString("hex");
    outgoing.end(rest);
    expect((await answerOf(incoming)).text === rest).toBe(true);
  });

  test("streams no faster than the caller reads, and stops when it goes", async () => {
    const logged = log().length;
    const { outgoing, response } = open("/endless");
    outgoing.end();
    await response;
    let produced = 0;
    const hasStalled = async () => produced === (produced = Number((await call("/produced")).text));
    await expect.poll(async () => (await hasStalled()) && produced > 2 ** 16).toBe(true);
    expect(produced).toBeLessThan(2 ** 26);
    outgoing.destroy();
    await expect.poll(() => log().slice(logged)).toContain("stream was closed");
  });

  test.each([
    ["/throw", "a private detail"],
    ["/wrong", "must return"],
    ["/split", "header"],
    ["/stillborn", "at once"],
  ])("fails on %s with a plain 500, and logs why", async (path, why) => {
    const logged = log().length;
    expect(await call(path)).toMatchObject({ status: 500, text: "Internal Server Error\n" });
    await expect.poll(() => log().slice(logged)).toContain(why);
  });

  test("breaks the connection if it fails in mid-stream", async () => {
    const { outgoing, response } = open("/break", POST);
    outgoing.write("go on");
    const incoming = await response;
    outgoing.end();
    await expect(answerOf(incoming)).rejects.toThrow("aborted");
    await expect.poll(log).toContain("broke in mid-stream");
  });

  test("answers 200 callers at once", async () => {
    const answers = await Promise.all(Array.from({ length: 200 }, () => call("/text")));
    expect(new Set(answers.map(({ text }) => text))).toEqual(new Set(["héllo"]));
  });
});

describe("a node function", () => {
  test("sees the address that the caller used", async () => {
    const headers = { host: "example.test:8443", "x-forwarded-proto": "https" };
    const { text } = await instances.node.call("/url?a=b", { headers });
    expect(text).toBe("https://example.test:8443/url?a=b");
  });

  test("outlives an unhandled rejection", async () => {
    await instances.node.call("/reject");
    await expect.poll(instances.node.log).toContain("nobody waits for this");
    expect(await instances.node.health()).toBe(204);
  });

  test("is told when the caller goes", async () => {
    const { outgoing, response } = instances.node.open("/wait");
    outgoing.end();
    await expect.poll(instances.node.log).toContain("waiting");
    outgoing.destroy();
    await expect(response).rejects.toThrow();
    await expect.poll(instances.node.log).toContain("aborted\n");
  });

  test.each(["/proxy", "/rewrap"])("passes on a compressed answer at %s", async (path) => {
    const text = "fetched ".repeat(10_000);
    const server = createServer((_, outgoing) => {
      outgoing.setHeader("content-encoding", "gzip").end(gzipSync(text));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const upstream = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const answer = await instances.node.call(path, { headers: { upstream } });
    expect(answer.headers).not.toHaveProperty("content-encoding");
    expect(answer.text).toBe(text);
  });
});

test.each([
  ["/bytes", { status: 404, text: "raw", headers: { "content-type": "application/octet-stream" } }],
  ["/pieces", { text: "ab", headers: { "transfer-encoding": "chunked" } }],
  ["/moved", { status: 302, text: "", headers: { location: "/text" } }],
  ["/page", { text: "<p>é", headers: { "content-type": "text/html" } }],
])("a python function's result at %s becomes its answer", async (path, expected) => {
  expect(await instances.python.call(path, POST, "<p>é")).toMatchObject(expected);
});
