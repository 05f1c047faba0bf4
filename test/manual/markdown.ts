import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/cli.ts";

const FENCED = /^```(\w*)\n(.*?)^```$/gms;

function pagesIn(folder: string) {
  const paths = readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" });
  return paths.filter((path) => path.endsWith(".md")).map((path) => join(folder, path));
}

/** From the root of the project. */
export const PAGES = ["README.md", "CONTRIBUTING.md", ...pagesIn("docs"), ...pagesIn("examples")];

export function readPage(path: string) {
  return readFileSync(join(ROOT, path), "utf8");
}

/** Each block of code, with the prose since the one before. */
export function blocksOf(markdown: string) {
  const parts = markdown.split(FENCED);
  return Array.from({ length: (parts.length - 1) / 3 }, (_, index) => {
    const [prose, language, text] = parts.slice(3 * index);
    return { prose, language, text };
  });
}

export function proseOf(markdown: string) {
  return markdown.replace(FENCED, "");
}

/** The commands of a block, each with the lines that it is shown to print. An `sh` block shows none. */
export function commandsOf({ language, text }: { language: string; text: string }) {
  if (language === "sh") {
    const lines = text.split(/(?<!\\)\n/).filter((line) => !/^(#|$)/.test(line));
    return lines.map((command) => ({ command, shown: undefined }));
  }
  const [, ...turns] = text.split(/^\$ /m);
  return turns.map((turn) => {
    const [command, ...shown] = turn.split("\n");
    return { command, shown };
  });
}
