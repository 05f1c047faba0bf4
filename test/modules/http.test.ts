import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import { expect, test } from "vitest";
import { createAuthority, issueCredentials } from "../../daemon/identity/certificates.ts";
import type { Files } from "../engine/support/job.ts";
import { logsOf, statuses, workbench } from "../engine/support/workbench.ts";
import { listen } from "./support.ts";

/** Answers as its query says, and keeps what it was sent. */
function recorder() {
  const seen: { method?: string; url?: string; body: string; [header: string]: unknown }[] = [];
  const answer: RequestListener = async (request, response) => {
    const { method, url, headers } = request;
    const client = (request.socket as Partial<TLSSocket>).getPeerCertificate?.().subject?.CN;
    seen.push({ method, url, ...headers, client, body: await text(request) });
    const query = new URL(url ?? "", "http://here").searchParams;
    const location = query.get("to");
    response.writeHead(Number(query.get("status") ?? 200), location === null ? {} : { location });
    response.end(query.get("say") ?? "");
  };
  return { seen, answer };
}

async function site() {
  const { seen, answer } = recorder();
  return { seen, url: await listen(createServer(answer)) };
}

async function ask(parameters: string, template = "{{ r.status }}", files: Files = {}) {
  const { apply, root } = workbench(files);
  const step = `{http: {${parameters.replaceAll("ROOT", root)}}, register: r}`;
  const report = await apply(`steps: [${step}, {log: "${template}"}]`);
  return report.problem?.message ?? logsOf(report).join();
}

test("an answer's JSON keeps its order, and its text is never a template", async () => {
  const { url } = await site();
  const say = encodeURIComponent('{"b": 2.0, "10": "{{ 1 + 1 }}"}');
  expect(await ask(`url: "${url}/?say=${say}"`, "{{ r.json }} {{ r.headers.connection }}")).toBe(
    "{'b': 2.0, '10': '{{ 1 + 1 }}'} close",
  );
  expect(await ask(`url: "${url}/?say=%00"`, "{{ r.body }} {{ r.json is defined }}")).toBe(
    "AA== False",
  );
});

test("it fails outside 2xx unless told, and shows no credentials", async () => {
  const { url, seen } = await site();
  const secret = `${url.replace("//", "//me:s%40cret@")}/a?status=404&say=gone&token=t0ken`;
  const report = await workbench().apply(`steps: [{http: "${secret}"}]`);
  expect(report.problem?.message).toBe(`${url}/a?... answered with status 404: "gone"`);
  expect(JSON.stringify(report)).not.toMatch(/cret|t0ken/);
  expect(seen[0]?.authorization).toBe(`Basic ${btoa("me:s@cret")}`);
  expect(await ask(`url: "${secret}", status: [200, 404]`)).toBe("404");
  expect(await ask(`url: "${url}", headers: {A: "{{ 'Ygpj' | b64decode }}"}`)).toMatch(
    /must be one line of Latin-1$/,
  );
});

test("a plan sends a GET and no POST", async () => {
  const { url, seen } = await site();
  const { plan, apply } = workbench();
  const spec = `steps:
    - http: ${url}
    - http: {url: "${url}", method: post, json: {v: 1.10}, username: a, password: b}
    - http: ${url}`;
  expect(statuses(await plan(spec))).toBe("unchanged changed unknown");
  expect(seen).toMatchObject([{ method: "GET" }]);
  expect(statuses(await apply(spec))).toBe("unchanged changed unchanged");
  expect(seen[2]).toMatchObject({
    method: "POST",
    body: '{"v":1.10}',
    "content-type": "application/json",
    authorization: `Basic ${btoa("a:b")}`,
  });
});

test("a redirect carries nothing private to another origin, and ends", async () => {
  const [first, second] = [await site(), await site()];
  const away = (status: number) => `/?status=${status}&to=${second.url}/end`;
  const start = `${first.url}/?status=307&to=${encodeURIComponent(away(303))}`;
  const secrets = "method: PUT, body: b, username: a, headers: {X-Token: t, Accept: text/plain}";
  expect(await ask(`url: "${start}", ${secrets}`, "{{ r.url }}")).toBe(`${second.url}/end`);
  expect(first.seen[1]).toMatchObject({ method: "PUT", body: "b", "x-token": "t" });
  expect(second.seen).toMatchObject([{ method: "GET", body: "", accept: "text/plain" }]);
  expect(JSON.stringify(second.seen)).not.toMatch(/token|authorization/);

  expect(await ask(`url: "${first.url}${away(307)}", ${secrets}`)).toMatch("is not sent the body");
  expect(await ask(`url: "${start}", followRedirects: false, status: 307`)).toBe("307");
  expect(await ask(`url: "${first.url}/?status=302&to="`)).toMatch("redirects more than 10 times");
  expect(await ask(`url: "${first.url}/?status=302&to=file:///a"`)).toMatch("not an HTTP or");
});

test("a slow, cut or endless answer fails by name", async () => {
  const url = await listen(
    createServer((request, response) => {
      if (request.url === "/endless") {
        const pour = () => response.write(Buffer.alloc(2 ** 20, "a"), (error) => error ?? pour());
        pour();
      } else response.write("part", () => request.url === "/cut" && response.destroy());
    }),
  );
  expect(await ask(`url: "${url}/cut"`)).toMatch("the answer was cut short");
  expect(await ask(`url: "${url}/endless"`)).toMatch("holds more than 16 MiB");
  expect(await ask(`url: "${url}/slow", timeout: 100ms`)).toMatch("ended at its time limit");

  const { apply } = workbench();
  const lenient = `{http: {url: "${url}", timeout: 100ms}, failedWhen: result.status != -1}`;
  expect(statuses(await apply(`steps: [${lenient}]`))).toBe("unchanged");
  const signal = AbortSignal.timeout(200);
  expect((await apply(`steps: [{http: "${url}"}]`, { signal })).problem?.message).toMatch(
    "cancelled",
  );
});

async function secureSite() {
  const authority = await createAuthority("test");
  const hosts = ["127.0.0.1"];
  const server = await issueCredentials(authority, { name: "site", kind: "store", hosts });
  const client = await issueCredentials(authority, { name: "me", kind: "user" });
  const { seen, answer } = recorder();
  const options = { ...server, requestCert: true, rejectUnauthorized: false };
  const url = await listen(createTlsServer(options, answer), "https");
  return { url, seen, files: { ca: authority.cert, cert: client.cert, key: client.key } };
}

test("certificates are checked and presented", async () => {
  const { url, seen, files } = await secureSite();
  const get = (more: string, path = "") => ask(`url: "${url}${path}", ${more}`, undefined, files);
  expect(await get("")).toMatch(/failed: .*certificate/);
  expect(await get("validateCerts: false")).toBe("200");
  expect(await get("caFile: ROOT/ca, clientCert: ROOT/cert, clientKey: ROOT/key")).toBe("200");
  expect(seen.map(({ client }) => client)).toEqual([undefined, "me"]);
  expect(await get("caFile: ROOT/none")).toMatch("there is no file");
  const downgrade = `/?status=302&to=${(await site()).url}`;
  expect(await get("caFile: ROOT/ca", downgrade)).toMatch("which is not encrypted");
});

test("a proxy is asked for HTTP, and tunnels HTTPS", async () => {
  const secure = await secureSite();
  const { seen, answer } = recorder();
  const server = createServer(answer).on("connect", (request, socket) => {
    if (!request.headers["proxy-authorization"]) return void socket.end("HTTP/1.1 407 No\r\n\r\n");
    const onward = connect(Number(new URL(secure.url).port), "127.0.0.1");
    for (const end of [socket, onward]) end.on("error", () => undefined);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  const bare = await listen(server);
  const proxy = `proxy: "${bare.replace("//", "//a:b@")}", caFile: ROOT/ca`;
  const get = (url: string, via = proxy) => ask(`url: "${url}", ${via}`, undefined, secure.files);

  expect(await get("http://site.invalid/a")).toBe("200");
  expect(seen).toMatchObject([
    { url: "http://site.invalid/a", "proxy-authorization": `Basic ${btoa("a:b")}` },
  ]);
  expect(await get(secure.url)).toBe("200");
  expect(JSON.stringify(secure.seen)).not.toMatch("authorization");
  expect(await get("https://site.invalid/")).toMatch("does not match certificate's altnames");
  expect(await get(secure.url, `proxy: "${bare}"`)).toMatch("the proxy answered with status 407");
});
