// The options that choose a store.
import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { messageOf, Problem } from "../../apis/problem.ts";
import { ELECTION_MS } from "../../daemon/home/settings.ts";
import type { StoreChoice } from "../../daemon/identity/founding.ts";
import { commaSeparated } from "../options.ts";

export const STORES = ["etcd", "embedded"] as const;

export interface OutsideOptions {
  etcdEndpoints?: string[];
  etcdCa?: string;
  etcdCert?: string;
  etcdKey?: string;
}

export function withOutsideOptions(command: Command): Command {
  return command
    .option(
      "--etcd-endpoints <urls>",
      "use this outside etcd instead of running one",
      commaSeparated,
    )
    .option("--etcd-ca <file>", "the CA of the outside etcd")
    .option("--etcd-cert <file>", "a client certificate for it")
    .option("--etcd-key <file>", "that certificate's key");
}

export function ownStore(
  store: (typeof STORES)[number],
): Exclude<StoreChoice, { backend: "outside" }> {
  return store === "etcd" ? { backend: store, electionMs: ELECTION_MS } : { backend: store };
}

export function storeChoiceOf(
  store: (typeof STORES)[number],
  { etcdEndpoints, etcdCa, etcdCert, etcdKey }: OutsideOptions,
): StoreChoice {
  if (!etcdEndpoints && !etcdCa && !etcdCert && !etcdKey) return ownStore(store);
  const isSecure = etcdEndpoints?.every((url) => /^https:\/\/[^/]+:\d+$/.test(url));
  if (store !== "etcd" || !etcdEndpoints || !isSecure || !etcdCa || !etcdCert || !etcdKey) {
    throw new Problem({
      code: "Usage",
      message: "an outside etcd is reached only over mutual TLS",
      remedy:
        "Give --etcd-endpoints as https://HOST:PORT, with --etcd-ca, --etcd-cert and --etcd-key.",
    });
  }
  const credentials = { ca: readPem(etcdCa), cert: readPem(etcdCert), key: readPem(etcdKey) };
  return { backend: "outside", endpoints: etcdEndpoints, credentials };
}

export function readPem(path: string): string {
  try {
    const pem = readFileSync(path, "utf8");
    if (!pem.includes("-----BEGIN")) throw new Error("it is not PEM");
    return pem;
  } catch (cause) {
    const message = `cannot use ${path}: ${messageOf(cause)}`;
    throw new Problem({ code: "MissingFile", message, remedy: "Name a PEM file.", cause });
  }
}
