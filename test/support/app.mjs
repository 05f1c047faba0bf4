// The program that tests run as a Service. Its environment and its requests say how to behave.
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";

const { PORT, HOST, MOOD, LATCH, TEND_VERSION: version, TEND_INSTANCE: instance } = process.env;
const unwell = new Set();

if (MOOD === "crashing") {
  console.error(`no database at ${process.env.PASSWORD}`);
  process.exit(3);
}

const ORDERS = {
  exit: () => process.exit(7),
  fail: (check) => void unwell.add(check),
  heal: (check) => void unwell.delete(check),
  print: (name) => console.log(`${name} is ${process.env[name]}`),
  env: (name) => process.env[name],
  read: (path) => (existsSync(path) ? readFileSync(path, "utf8") : null),
  call: (url) => fetch(url).then((response) => response.json()),
  take: (milliseconds) => new Promise((resolve) => setTimeout(resolve, Number(milliseconds))),
  hog: () => Array.from({ length: 64 }, () => Buffer.alloc(16 << 20, 1)).length,
};

createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://app");
  let bytes = 0;
  for await (const chunk of request) bytes += chunk.length;
  const [[order, argument] = []] = searchParams;
  const result = await ORDERS[order]?.(argument);
  const isCheck = ["/ready", "/alive"].includes(pathname);
  const isHeld = pathname === "/ready" && LATCH && !existsSync(LATCH);
  const isFailing = isCheck ? unwell.has(pathname.slice(1)) || isHeld : MOOD === "erring";
  const { url, headers } = request;
  response.statusCode = isFailing ? 500 : 200;
  const self = { version, instance, pid: process.pid, uid: process.getuid() };
  response.end(JSON.stringify({ ...self, url, headers, bytes, result }));
}).listen(Number(PORT), HOST, () => console.log(`${version} is listening`));
