// Users' own modules, which travel with a TaskBook.
import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { MiB } from "../../apis/limits.ts";
import type { Module, ModuleSource } from "./module.ts";
import { actionOf, queryOf } from "./own/action.ts";
import { declarationOf } from "./own/declaration.ts";
import { Program } from "./own/program.ts";
import { resourceOf } from "./own/resource.ts";
import { outlineOf } from "./own/syntax.ts";

const BEHAVIOURS = { defineResource: resourceOf, defineAction: actionOf, defineQuery: queryOf };

const loaded = new LRUCache<string, Module>({ max: 200, maxSize: 16 * MiB });

/**
 * Makes the module that a file defines, or throws what is wrong with the file. None of its code
 * runs until the module is used on a host, so whoever only checks steps need not trust it.
 */
export function loadOwnModule(source: ModuleSource): Module {
  const key = `${source.path}\0${source.text}`;
  const module = loaded.get(key) ?? build(source);
  loaded.set(key, module, { size: key.length });
  return module;
}

function build(source: ModuleSource): Module {
  const { name } = posix.parse(source.path);
  const outline = outlineOf(source);
  const { summary, parameters, functions } = declarationOf(outline);
  const behaviour = BEHAVIOURS[outline.definer](name, new Program(name, outline, functions));
  const subject = Object.keys(parameters).slice(0, 1);
  return { name, source, summary, example: "", parameters, subject, ...behaviour };
}
