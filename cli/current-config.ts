import { existsSync } from "node:fs";
import { readConfig, type ClientConfig } from "../client/config.ts";
import { findConfig } from "../client/contexts.ts";

let known: ClientConfig | undefined;

export function currentConfig(): ClientConfig {
  return (known ??= readConfig());
}

/** After it has been written to. */
export function forgetConfig(): void {
  known = undefined;
}

/** A command that needs no cluster works without a config. */
export function defaultNamespace(): string | undefined {
  return existsSync(findConfig()) ? currentConfig().namespace : undefined;
}
