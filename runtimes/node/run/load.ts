import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ENTRY_FILE } from "../artifact.ts";
import type { Handler } from "./invoke.ts";
import type { Parcel } from "./parcel.ts";
import { unpack } from "./unpack.ts";

interface Exported {
  default?: Exported;
  fetch?: unknown;
}

function handlerIn(exported: Exported | undefined): Handler | undefined {
  // An application of a framework may be a function as well, but of another kind.
  if (typeof exported?.fetch === "function") return exported.fetch.bind(exported) as Handler;
  return typeof exported === "function" ? exported : undefined;
}

/** Gives this process over to the function in a parcel. There is no way back. */
export async function load({ env, tar }: Parcel, folder: string): Promise<Handler> {
  Object.assign(process.env, env);
  unpack(tar, folder);
  process.chdir(folder);
  const entry = readFileSync(join(folder, ENTRY_FILE), "utf8");
  const module = (await import(pathToFileURL(join(folder, entry)).href)) as Exported;
  // CommonJS that was compiled from an ES module has its default one level further down.
  const handler = handlerIn(module.default) ?? handlerIn(module.default?.default);
  if (handler) return handler;
  throw new TypeError("the default export is neither a function nor an object with fetch()");
}
