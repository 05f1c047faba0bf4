import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { ClientCredentials } from "../apis/identity.ts";
import { decodeText } from "../apis/manifests/text.ts";
import { readYaml } from "../apis/manifests/yaml.ts";
import { messageOf, Problem } from "../apis/problem.ts";
import { didYouMean } from "../apis/suggest.ts";
import type { Sourced } from "../apis/values/source.ts";
import { textOf } from "../apis/values/value.ts";
import type { ConnectionOptions } from "./connection.ts";
import { findConfig } from "./contexts.ts";
import { rememberedPeers } from "./remembered-peers.ts";

const FIELDS = ["endpoints", "ca", "cert", "key", "token", "namespace"];
const ENDPOINT = /^(?:[\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5}$/;

export interface ClientConfig extends ConnectionOptions {
  path: string;
  /** What commands take for `-n`. */
  namespace?: string;
}

export function isPem(text: string): boolean {
  return text.includes("-----BEGIN");
}

/** Where `tend login` keeps its token. */
export function loginPathOf(configPath: string): string {
  return `${configPath}.token`;
}

export function isEndpoint(text: string): boolean {
  return ENDPOINT.test(text);
}

// Checked by hand: every command reads it, and the schema library would slow their start.
export function readConfig(path = findConfig()): ClientConfig {
  if (!existsSync(path)) {
    throw new Problem({
      code: "Unreachable",
      message: `no cluster is configured: ${path} does not exist`,
      remedy:
        'Start one with "tend dev up", set TEND_CONFIG, see "tend context list", or use --local for this host alone.',
    });
  }
  const [config] = readYaml(decodeText(readFileSync(path), path), path);
  for (const [field, { keyAt: at }] of config?.entries() ?? []) {
    if (FIELDS.includes(field)) continue;
    const message = `the config has no field "${field}"`;
    throw new Problem({ code: "UnknownField", at, message, remedy: didYouMean(field, FIELDS) });
  }

  const listed = config?.get("endpoints");
  const endpoints = listed?.items().map((item) => textOf(item.value) ?? "") ?? [];
  if (endpoints.length === 0 || !endpoints.every(isEndpoint)) {
    throw invalid(path, listed, "endpoints must list control peers", "Write [host:port, ...].");
  }
  const remembered = rememberedPeers(`${path}.peers`, endpoints);
  const namespace = textOf(config?.get("namespace")?.value);
  return { ...remembered, path, namespace, credentials: credentialsIn(path, config) };
}

function credentialsIn(path: string, config: Sourced | undefined): ClientCredentials {
  const ca = readPem(path, config?.get("ca"), "ca");
  const given = process.env["TEND_TOKEN"] || textOf(config?.get("token")?.value);
  if (given === undefined && (config?.get("cert") ?? config?.get("key"))) {
    const [cert, key] = ["cert", "key"].map((name) => readPem(path, config.get(name), name));
    return { ca, cert, key };
  }
  const login = loginPathOf(path);
  const token = (given ?? (existsSync(login) ? readFileSync(login, "utf8") : undefined))?.trim();
  if (token === undefined || /^[!-~]+$/.test(token)) return { ca, token };
  const remedy = 'Give all that "tend token create" printed, and nothing else.';
  const message = "the token is not one word of plain text";
  if (process.env["TEND_TOKEN"])
    throw new Problem({ code: "InvalidValue", message: `TEND_TOKEN: ${message}`, remedy });
  // Without a place, so that no line with a token in it is shown.
  throw new Problem({ code: "InvalidValue", message: `${path}: ${message}`, remedy });
}

function readPem(configPath: string, field: Sourced | undefined, name: string): string {
  const remedy = "Give PEM, or name a file of it; the path may be relative to the config.";
  const file = textOf(field?.value);
  if (file === undefined) throw invalid(configPath, field, `the config needs "${name}"`, remedy);
  if (isPem(file)) return file;

  let pem: string;
  try {
    pem = readFileSync(resolve(dirname(configPath), file), "utf8");
  } catch (error) {
    throw invalid(configPath, field, `cannot read the ${name}: ${messageOf(error)}`, remedy);
  }
  if (!isPem(pem)) throw invalid(configPath, field, `${file} is not PEM`, remedy);
  return pem;
}

function invalid(
  file: string,
  part: Sourced | undefined,
  message: string,
  remedy: string,
): Problem {
  const at = part?.at ?? { file, line: 1, column: 1 };
  return new Problem({ code: "InvalidValue", at, message, remedy });
}
