import type { Module } from "../engine/module/index.ts";
import { command } from "./command.ts";
import { directory } from "./directory.ts";
import { file } from "./file.ts";
import { line } from "./line.ts";
import { link } from "./link.ts";
import { shell } from "./shell.ts";

export const MODULES: readonly Module[] = [file, directory, link, line, command, shell];
