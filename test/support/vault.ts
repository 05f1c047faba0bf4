import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { findOnPath } from "../../daemon/store/etcd/binary-sources.ts";
import { launch, ok, ROOT } from "./cli.ts";
import { loopbackAddress } from "./cluster.ts";
import { makeFolder, removeFolder } from "./temporary.ts";

const CACHE_FOLDER = join(ROOT, ".cache", "vault");
const FETCH_TIMEOUT_MS = 300_000;
export const ROOT_TOKEN = "root-token-of-the-tests";

/** The path of a real Vault, fetched into the checkout's cache if the machine has none. */
async function vaultBinary() {
  const cached = join(CACHE_FOLDER, "vault");
  const found = findOnPath("vault") ?? (existsSync(cached) ? cached : undefined);
  if (found) return found;
  const installer = ["micromamba", "mamba", "conda"].find((program) => findOnPath(program));
  if (!installer) {
    throw new Error("These tests need HashiCorp Vault. Put vault on PATH, or else micromamba.");
  }

  mkdirSync(CACHE_FOLDER, { recursive: true });
  const folder = mkdtempSync(join(CACHE_FOLDER, "fetching-"));
  const prefix = join(folder, "environment");
  const channel = ["--override-channels", "--channel", "conda-forge"];
  const words = ["create", "--yes", "--no-deps", "--prefix", prefix, ...channel, "vault"];
  const env = {
    HOME: folder,
    MAMBA_ROOT_PREFIX: join(folder, "root"),
    CONDA_PKGS_DIRS: join(folder, "packages"),
  };
  try {
    await ok(launch(installer, words, { env, timeoutMs: FETCH_TIMEOUT_MS }).ended);
    renameSync(join(prefix, "bin", "vault"), cached);
  } finally {
    removeFolder(folder);
  }
  return cached;
}

/** A Vault in its development mode, with KV version 2 at `secret/`. */
export class TestVault {
  readonly host = loopbackAddress();
  readonly address = `http://${this.host}:8200`;
  readonly folder = makeFolder();
  unsealKey = "";
  private stopping: (() => Promise<unknown>) | undefined;

  async start(...flags: string[]) {
    const options = [`-dev-listen-address=${this.host}:8200`, `-dev-root-token-id=${ROOT_TOKEN}`];
    const words = ["server", "-dev", "-dev-no-store-token", ...options, ...flags];
    const child = spawn(await vaultBinary(), words, {
      env: { HOME: this.folder },
      stdio: ["ignore", "pipe", "ignore"],
    });
    const ended = once(child, "exit");
    this.stopping = () => (child.kill("SIGKILL"), ended);
    let printed = "";
    child.stdout.on("data", (text) => (printed += String(text)));
    await vi.waitUntil(() => printed.includes("Root Token"), { timeout: 60_000 });
    this.unsealKey = /Unseal Key: (\S+)/.exec(printed)?.[1] ?? "";
  }

  async stop() {
    await this.stopping?.();
    removeFolder(this.folder);
  }

  /** As root. With a body it is a POST. */
  async call(path: string, body?: object, method = body ? "POST" : "GET") {
    const response = await fetch(`${this.address}/v1/${path}`, {
      method,
      headers: { "x-vault-token": ROOT_TOKEN },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path}: ${response.status} ${text}`);
    return text === "" ? {} : JSON.parse(text);
  }

  allow(policy: string, path: string) {
    const text = `path "${path}" { capabilities = ["read"] }`;
    return this.call(`sys/policies/acl/${policy}`, { policy: text });
  }
}

/** A Vault for all the tests of a file. `flagsOf` gives further flags of its server. */
export function useVault(flagsOf: (vault: TestVault) => string[] = () => []) {
  const vault = new TestVault();
  beforeAll(() => vault.start(...flagsOf(vault)), FETCH_TIMEOUT_MS + 60_000);
  afterAll(() => vault.stop());
  return vault;
}
