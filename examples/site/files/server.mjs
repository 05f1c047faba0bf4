// Serves the folder www, and ends when its own folder is removed.
import { existsSync, readFile, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";

const TYPES = { ".html": "text/html; charset=utf-8", ".css": "text/css" };
const [address, port] = process.argv.slice(2);

writeFileSync("server.pid", `${process.pid}\n`);
setInterval(() => existsSync("server.pid") || process.exit(), 500);

createServer((request, response) => {
  const name = normalize(`/${request.url.split("?")[0]}`).replace(/\/$/, "/index.html");
  readFile(join("www", name), (error, content) => {
    if (error) return response.writeHead(404).end("There is no such page.\n");
    response.writeHead(200, { "content-type": TYPES[extname(name)] ?? "text/plain" }).end(content);
  });
}).listen(Number(port), address);
