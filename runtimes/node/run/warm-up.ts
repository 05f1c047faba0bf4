// Node loads and compiles most of itself on first use, which takes several times as long as the
// work. So before it listens, an instance rehearses on a stand-in with keys and a folder of its own.
import { generateKeyPairSync, type KeyObject, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { Header } from "tar/header";
import { ENTRY_FILE } from "../artifact.ts";
import { createInstance } from "./instance.ts";
import { signedTextOf } from "./parcel.ts";

const BLOCK_BYTES = 512;
const DEADLINE_MS = 30_000;

const FILES = {
  [ENTRY_FILE]: "index.mjs",
  "package.json": "{}",
  "word.cjs": `module.exports = "warm";`,
  "index.mjs": `
    import word from "./word.cjs";
    export default async (request) =>
      request.body
        ? Response.json(await request.json())
        : new Response(word + new URL(request.url).searchParams.get("a"));`,
};

function tarOf(files: Record<string, string>): Buffer {
  const blocks = Object.entries(files).map(([path, text]) => {
    const entry = Buffer.alloc(BLOCK_BYTES * (1 + Math.ceil(text.length / BLOCK_BYTES)));
    new Header({ path, type: "File", size: text.length, mode: 0o644 }).encode(entry);
    entry.write(text, BLOCK_BYTES);
    return entry;
  });
  return Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK_BYTES)]);
}

/** Written out by hand, as Node's HTTP client would cost time and memory and never be used again. */
function requestText(line: string, header: string, body = ""): string {
  const head = [`${line} HTTP/1.1`, "host: localhost", `content-length: ${body.length}`, header];
  return `${head.join("\r\n")}\r\n\r\n${body}`;
}

function script(key: string, privateKey: KeyObject): string[] {
  const tar = tarOf(FILES);
  const signature = sign(null, signedTextOf(tar), privateKey).toString("hex");
  const parcel = `${JSON.stringify({ signature })}\n${tar.toString("latin1")}`;
  return [
    requestText("POST /", `tend-key: ${key}`, parcel),
    requestText("GET /?a=b", "tend-params: a=b"),
    requestText("POST /", "content-type: application/json", "{}"),
  ];
}

/** Leaves the scratch folder and the working directory as they were. */
export async function warmUp(scratch: string): Promise<void> {
  const workingDirectory = process.cwd();
  const key = randomUUID();
  const folder = join(scratch, ".warm-up");
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  mkdirSync(folder);
  // An abstract socket needs neither a network interface that is up nor a short path.
  const path = `\0tend-warm-up-${randomUUID()}`;
  const server = createInstance({ key, signer: publicKey, folder }).listen(path);
  const socket = connect(path).setEncoding("latin1");
  socket.setTimeout(DEADLINE_MS, () => socket.destroy(new Error("Warming up took too long")));
  for (const request of script(key, privateKey)) {
    socket.write(request, "latin1");
    const [answer] = (await once(socket, "data")) as [string];
    if (!answer.startsWith("HTTP/1.1 20")) throw new Error(`Warming up failed: ${answer}`);
  }
  socket.destroy();
  server.close();
  process.chdir(workingDirectory);
  rmSync(folder, { recursive: true });
}
