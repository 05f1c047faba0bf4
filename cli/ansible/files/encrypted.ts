// What stands for an encrypted file, which cannot travel with a TaskBook.
import { readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import { LIMITS } from "../../../apis/limits.ts";
import type { Value } from "../../../apis/values/value.ts";
import type { Shipped } from "../modules/converter.ts";
import { siteOf, type Place } from "../place.ts";
import { expressionOf } from "../templates/index.ts";
import { isEncrypted } from "../vault/index.ts";
import { claimPath, outputFolder, type Found } from "./finding.ts";

type Content = Pick<Shipped, "content" | "encoding">;

export function contentOfEncrypted({ path }: Found, place: Place): Content {
  const site = siteOf(place, { file: path, line: 1, column: 1 });
  return site.importing.vault.file(readFileSync(path), site);
}

/** For a `name` that is a template, and may yield one of these files or one that is not encrypted. */
export function contentOfAny(name: Value, files: Found[], place: Place): Content {
  const contents = files.map((found) => ({ ...found, ...contentOfEncrypted(found, place) }));
  const encoding = contents.find((it) => it.encoding)?.encoding;
  const encoded = (text: string): string => (encoding ? `${text} | b64encode` : text);
  const choices = contents.map((it) => {
    const own = expressionOf(it.content ?? "");
    return `${it.encoding ? own : encoded(own)} if name == ${expressionOf(it.name)} else`;
  });
  const otherwise = encoded("lookup('file', name, rstrip=false)");
  const choice = [...choices, otherwise].join("\n   ");
  return { content: `{% set name = ${expressionOf(name)} %}\n{{ ${choice} }}`, encoding };
}

/** The lookup of an encrypted file then renders this. */
export function shipAsTemplate(written: string, found: Found, place: Place): void {
  const { output, knowledge } = place.project.importing;
  const { content = "", encoding } = contentOfEncrypted(found, place);
  if (encoding) return;
  const path = claimPath(found, "templates", place.project);
  output.addFile(path, Buffer.from(content), { from: found.path });
  const name = posix.relative(outputFolder(found.home, "templates"), path);
  knowledge.encryptedFiles.set(`${place.home.role ?? ""}/${written}`, name);
}

export function isEncryptedFile({ path }: Found): boolean {
  return statSync(path).size <= LIMITS.manifestBytes && isEncrypted(readFileSync(path));
}
