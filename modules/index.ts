import type { Module } from "../engine/module/index.ts";
import { block } from "./block.ts";
import { command } from "./command.ts";
import { directory } from "./directory.ts";
import { file } from "./file.ts";
import { find } from "./find.ts";
import { http } from "./http.ts";
import { ini } from "./ini.ts";
import { line } from "./line.ts";
import { link } from "./link.ts";
import { read } from "./read.ts";
import { replace } from "./replace.ts";
import { shell } from "./shell.ts";
import { stat } from "./stat.ts";
import { waitFor } from "./wait-for.ts";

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
  stat,
  read,
  find,
  http,
  waitFor,
];
