// The code that tests run as a Function. Its requests say how to behave.
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as wait } from "node:timers/promises";

const hoard = [];

const ORDERS = {
  take: (milliseconds) => wait(Number(milliseconds)),
  env: (name) => process.env[name],
  read: (path) => (existsSync(path) ? readFileSync(path, "utf8") : null),
  call: (url) => fetch(url).then((response) => response.json()),
  exit: () => process.exit(7),
  async until(path) {
    while (!existsSync(path)) await wait(20);
  },
  throw() {
    throw new Error(`a bug with ${process.env.PASSWORD}`);
  },
  loop() {
    for (;;);
  },
  async hog() {
    while (hoard.push(Buffer.alloc(8 << 20, 1)) < 128) await wait(20);
  },
};

export default async function (request, { params }) {
  const [[order, argument] = []] = new URL(request.url).searchParams;
  if (order === "echo") return new Response(request.body);
  const result = await ORDERS[order]?.(argument);
  const { pid, env } = process;
  return Response.json({ version: env.TEND_VERSION, pid, uid: process.getuid(), params, result });
}
