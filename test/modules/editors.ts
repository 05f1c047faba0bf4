import { digestOf } from "../../apis/digest.ts";
import { tarOf } from "./archives.ts";

export const [OLD, NEW] = ["k=1\n", "k=2\n"];

/** What the `archive` step needs beside its TaskBook. */
export const FILES = { "new.tar": tarOf({ f: `644 ${NEW}` }) };

/**
 * For each module that writes into a file, a step that puts `NEW` into `folder`/f, which holds `OLD`.
 * `url` must answer with `NEW`.
 */
export const EDITORS = {
  file: ({ folder, more }) => `file: {path: ${folder}/f, content: "k=2\\n", ${more}}`,
  line: ({ folder, more }) => `line: {path: ${folder}/f, match: ^k=, line: k=2, ${more}}`,
  block: ({ folder, more }) => `block: {path: ${folder}/f, content: k=2, ${more}}`,
  replace: ({ folder, more }) => `replace: {path: ${folder}/f, match: "1", with: "2", ${more}}`,
  ini: ({ folder, more }) => `ini: {path: ${folder}/f, key: k, value: 2, ${more}}`,
  download: ({ folder, more, url }) =>
    `download: {path: ${folder}/f, url: "${url}", checksum: ${digestOf(NEW)}, ${more}}`,
  archive: ({ folder, more }) =>
    `archive: {path: ${folder}, source: new.tar, ${more.replace("mode:", "fileMode:")}}`,
} satisfies Record<string, (given: { folder: string; more: string; url: string }) => string>;

export type Editor = keyof typeof EDITORS;
export const ALL = Object.keys(EDITORS) as Editor[];
