import { OMIT, type Context } from "./template/index.ts";

/** For templates that are rendered outside any run, and so have no files. */
export function hostlessContext(lookup: Context["lookup"], names: Context["names"]): Context {
  return {
    lookup: (name) => (name === "omit" ? OMIT : lookup(name)),
    names,
    loadTemplate: () => undefined,
    filePaths: () => [],
    readFile: () => undefined,
  };
}
