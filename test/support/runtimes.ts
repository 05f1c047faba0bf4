// Drives the programs of a Runtime as a node does.
import { execFile, spawn } from "node:child_process";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { Agent, type IncomingMessage, request, type RequestOptions } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { create } from "tar";
import { expect, onTestFinished, vi } from "vitest";
import { makeFolder, removeFolder, temporaryFolder } from "./temporary.ts";

export type Language = "node" | "python";
export type Files = Record<string, string | Uint8Array>;

export const LANGUAGES: Language[] = ["node", "python"];
export const RUNTIMES = join(import.meta.dirname, "../../dist/runtimes");
export const KEY = { "tend-key": "known only to the node" };

const cluster = generateKeyPairSync("ed25519");
const SIGNER = cluster.publicKey.export({ format: "der", type: "spki" }).subarray(-32);

function commandOf(language: Language, program: string): [string, string[]] {
  return language === "node"
    ? [process.execPath, [`node/${program}.mjs`]]
    : ["python3", [`python/${program}.py`]];
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export function pack(folder: string) {
  return buffer(create({ cwd: folder, portable: true }, readdirSync(folder)));
}

export async function buildFolder(language: Language, source: string, env = {}) {
  const [output, scratch] = [makeFolder(), makeFolder()];
  const folders = { TEND_SOURCE: source, TEND_OUTPUT: output, TEND_SCRATCH: scratch };
  const options = { cwd: RUNTIMES, env: { PATH: process.env.PATH, ...folders, ...env } };
  const outcome = await new Promise<{ ok: boolean; log: string }>((resolve) => {
    execFile(...commandOf(language, "build"), options, (error, stdout, stderr) =>
      resolve({ ok: !error, log: stdout + stderr }),
    );
  });
  const tar = outcome.ok ? await pack(output) : Buffer.alloc(0);
  [output, scratch].forEach(removeFolder);
  return { ...outcome, tar };
}

export function build(language: Language, files: Files, env = {}) {
  return buildFolder(language, temporaryFolder(files), env);
}

export function signatureOf(tar: Buffer, key = cluster.privateKey) {
  const digest = createHash("sha256").update(tar).digest("hex");
  return sign(null, Buffer.from(`tend artifact 1\n${digest}`), key).toString("hex");
}

export function parcelOf(tar: Buffer, label = {}) {
  const line = { signature: signatureOf(tar), env: {}, timeoutMs: 60_000, ...label };
  return Buffer.concat([Buffer.from(`${JSON.stringify(line)}\n`), tar]);
}

export async function answerOf(response: IncomingMessage) {
  const text = (await buffer(response)).toString();
  return { status: response.statusCode, headers: response.headers, text };
}

/** Stopped when the current test ends. */
export async function genericInstance(language: Language) {
  const instance = await startInstance(language);
  onTestFinished(instance.stop);
  return instance;
}

export async function serve(language: Language, building: ReturnType<typeof build>, label = {}) {
  const [built, instance] = await Promise.all([building, genericInstance(language)]);
  expect(built.ok, built.log).toBe(true);
  expect(await instance.post(parcelOf(built.tar, label))).toMatchObject({ status: 204, text: "" });
  return instance;
}

export type Instance = Awaited<ReturnType<typeof startInstance>>;

/** A generic instance, which the caller stops. */
export async function startInstance(language: Language) {
  const [port, scratch] = [await freePort(), makeFolder()];
  const child = spawn(...commandOf(language, "run"), {
    cwd: RUNTIMES,
    env: {
      PATH: process.env.PATH,
      HOST: "127.0.0.1",
      PORT: String(port),
      TEND_KEY: KEY["tend-key"],
      TEND_SIGNER: SIGNER.toString("hex"),
      TEND_SCRATCH: scratch,
    },
  });
  const closed = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  const agent = new Agent({ keepAlive: true });

  function open(path: string, options: RequestOptions = {}) {
    const outgoing = request({ host: "127.0.0.1", port, path, agent, ...options });
    const response = new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on("response", resolve).on("error", reject);
    });
    return { outgoing, response };
  }
  async function call(path: string, options: RequestOptions = {}, body?: string | Buffer) {
    const { outgoing, response } = open(path, options);
    outgoing.end(body);
    return { ...(await answerOf(await response)), reused: outgoing.reusedSocket };
  }
  const health = async (options = {}) => (await call("/", { headers: KEY, ...options })).status;
  const post = (body: Buffer, headers = KEY) => call("/", { method: "POST", headers }, body);
  async function stop() {
    agent.destroy();
    child.kill("SIGKILL");
    await closed;
    removeFolder(scratch);
  }

  await vi.waitFor(health, { interval: 20, timeout: 20_000 }).catch(async (cause) => {
    await stop();
    throw new Error(`The instance did not start: ${log}`, { cause });
  });
  return { port, scratch, open, call, health, post, stop, log: () => log };
}
