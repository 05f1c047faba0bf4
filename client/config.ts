import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Credentials } from "../apis/identity.ts";
import { decodeText } from "../apis/manifests/text.ts";
import { readYaml } from "../apis/manifests/yaml.ts";
import { writePrivateFile } from "../apis/private-file.ts";
import { messageOf, Problem } from "../apis/problem.ts";
import { didYouMean } from "../apis/suggest.ts";
import type { Sourced } from "../apis/values/source.ts";
import { textOf } from "../apis/values/value.ts";
import type { ConnectionOptions } from "./connection.ts";
import { rememberedPeers } from "./remembered-peers.ts";

const FIELDS = ["endpoints", "ca", "cert", "key"];
const ENDPOINT = /^(?:[\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5}$/;
const PROJECT_CONFIG = join(".tend", "config.yaml");

/** Where `tend init` puts the config, unless told otherwise. */
export function userConfigPath(): string {
  const folder = process.env["XDG_CONFIG_HOME"] || join(homedir(), ".config");
  return process.env["TEND_CONFIG"] || join(folder, "tend", "config.yaml");
}

/** `$TEND_CONFIG`, else `.tend/config.yaml`, else the one in the user's config folder. */
export function findConfig(): string {
  const isInProject = !process.env["TEND_CONFIG"] && existsSync(PROJECT_CONFIG);
  return isInProject ? PROJECT_CONFIG : userConfigPath();
}

export function isEndpoint(text: string): boolean {
  return ENDPOINT.test(text);
}

// Checked by hand: every command reads it, and the schema library would slow their start.
export function readConfig(path = findConfig()): ConnectionOptions {
  if (!existsSync(path)) {
    throw new Problem({
      code: "Unreachable",
      message: `no cluster is configured: ${path} does not exist`,
      remedy: 'Start one with "tend dev up", set TEND_CONFIG, or use --local for this host alone.',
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
  return {
    ...remembered,
    credentials: {
      ca: readPem(path, config?.get("ca"), "ca"),
      cert: readPem(path, config?.get("cert"), "cert"),
      key: readPem(path, config?.get("key"), "key"),
    },
  };
}

function readPem(configPath: string, field: Sourced | undefined, name: string): string {
  const remedy = "Name a PEM file; the path may be relative to the config.";
  const file = textOf(field?.value);
  if (file === undefined) throw invalid(configPath, field, `the config needs "${name}"`, remedy);

  let pem: string;
  try {
    pem = readFileSync(resolve(dirname(configPath), file), "utf8");
  } catch (error) {
    throw invalid(configPath, field, `cannot read the ${name}: ${messageOf(error)}`, remedy);
  }
  if (!pem.includes("-----BEGIN")) throw invalid(configPath, field, `${file} is not PEM`, remedy);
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

/** Writes a config, with its certificates in a folder beside it. */
export function writeConfig(path: string, endpoints: string[], credentials: Credentials): void {
  const folder = `${basename(path).replace(/\.ya?ml$/, "")}.pki`;
  const files = { ca: "ca.crt", cert: "admin.crt", key: "admin.key" };
  const lines = [`endpoints: ${JSON.stringify(endpoints)}`];
  for (const [field, file] of Object.entries(files) as [keyof Credentials, string][]) {
    writePrivateFile(join(dirname(path), folder, file), credentials[field]);
    lines.push(`${field}: ${JSON.stringify(join(folder, file))}`);
  }
  writePrivateFile(path, `${lines.join("\n")}\n`);
}
