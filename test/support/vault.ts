import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, vi } from "vitest";
import { loopbackAddress } from "./cluster.ts";
import { FETCH_TIMEOUT_MS, fromCondaForge } from "./conda.ts";
import { makeFolder, removeFolder } from "./temporary.ts";

export const ROOT_TOKEN = "root-token-of-the-tests";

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
    const child = spawn(await fromCondaForge("vault"), words, {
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
