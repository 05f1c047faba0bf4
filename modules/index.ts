import type { Module } from "../engine/module/index.ts";
import { block } from "./block.ts";
import { command } from "./command.ts";
import { directory } from "./directory.ts";
import { file } from "./file.ts";
import { ini } from "./ini.ts";
import { line } from "./line.ts";
import { link } from "./link.ts";
import { replace } from "./replace.ts";
import { shell } from "./shell.ts";

export const MODULES: readonly Module[] = [
  file,
  directory,
  link,
  line,
  block,
  replace,
  ini,
  command,
  shell,
];
