import type { Host } from "../module/host.ts";
import type { Module } from "../module/module.ts";

/**
 * Has the commands that users wrote log their output. What a module runs to read the host is noise,
 * and may hold such things as password hashes.
 */
export function withLoggedOutput(module: Module): Module {
  if (module.type === "resource" || module.output !== "stdout") return module;
  return { ...module, perform: (spec, host) => module.perform(spec, logging(host)) };
}

function logging(host: Host): Host {
  return { ...host, run: (request) => host.run({ ...request, isLogged: true }) };
}
