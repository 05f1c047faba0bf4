import * as fs from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { Mistake } from "./mistake.ts";

export function readText(path: string): string {
  return fs.readFileSync(path, "utf8").replace(/^\uFEFF/, "");
}

export function isFile(path: string): boolean {
  return fs.existsSync(path) && fs.statSync(path).isFile();
}

export function isInside(folder: string, path: string): boolean {
  return relative(folder, path).split("/")[0] !== "..";
}

/** The copy is writable, though the source is not. */
export function copyFolder(from: string, to: string): void {
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const [original, copy] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isSymbolicLink()) {
      fs.symlinkSync(fs.readlinkSync(original), copy);
    } else if (entry.isDirectory()) {
      fs.mkdirSync(copy);
      copyFolder(original, copy);
    } else if (entry.isFile()) {
      fs.copyFileSync(original, copy);
      fs.chmodSync(copy, fs.statSync(original).mode & 0o100 ? 0o755 : 0o644);
    }
  }
}

/** What such a link leads to is not part of the artifact. */
export function checkLinks(root: string, folder = root): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) checkLinks(root, path);
    if (!entry.isSymbolicLink()) continue;
    const target = fs.readlinkSync(path);
    if (isAbsolute(target) || !isInside(root, join(folder, target))) {
      throw new Mistake(
        { file: relative(root, path) },
        `this link leads out of the source, to ${target}`,
        "Put what it leads to in the function's folder, or remove it.",
      );
    }
  }
}
