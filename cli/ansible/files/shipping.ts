// Puts files and templates into the output.
import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { LIMITS } from "../../../apis/limits.ts";
import { filesUnder, statIfAny } from "../../../apis/manifests/files.ts";
import { mentionsInFile } from "../../../apis/manifests/mentions.ts";
import { Sourced } from "../../../apis/values/source.ts";
import { textOf, textsIn, type Value } from "../../../apis/values/value.ts";
import type { Shipped } from "../modules/converter.ts";
import { noteDifference, siteOf, type Place } from "../place.ts";
import { Gap } from "../report.ts";
import { translate, translateFile } from "../templates/index.ts";
import { isEncrypted } from "../vault/index.ts";
import { contentOfAny, contentOfEncrypted, isEncryptedFile, shipAsTemplate } from "./encrypted.ts";
import { claimPath, findAll, isLiteralPath, isWithin, nameInOutput } from "./finding.ts";
import { LINKED_OUT, mayNameFolder, outputFolder, requireFile, type Found } from "./finding.ts";

type Folder = "templates" | "files";

const HEADER = "#jinja2:";
const OF_ONE_HOST = /\b(?:inventory_hostname|hostname|fqdn|ansible_hostname|ansible_fqdn)\b/;

/** A path that is a variable may name any of these, so all of them are kept. */
export function shipFolders(place: Place): void {
  const { home } = place;
  for (const folder of ["templates", "files"] as const) {
    shipTree({ path: join(home.folder, folder), home, name: "" }, folder, place);
  }
}

export function ship(given: Sourced, folder: Folder, place: Place): Shipped {
  const written = textOf(given.value) ?? "";
  if (!isLiteralPath(written)) return shipAll(written, given, folder, place);

  const found = requireFile(written, folder, place);
  const isFolder = statSync(found.path).isDirectory();
  const about = { path: found.path, isFolder };
  if (isFolder) {
    if (found.name === "") found.name = posix.basename(found.path);
    const left = shipTree(found, folder, place)[0];
    if (left !== undefined) throw new Gap(`${left}, in this folder, was not copied`, given.at);
    return { path: found.name, found: about };
  }
  const content = readBounded(found.path);
  if (folder === "files" && isEncrypted(content)) {
    return { path: null, found: about, ...contentOfEncrypted(found, place) };
  }
  const path = shipFile(found, content, folder, place);
  return { path: posix.relative(outputFolder(found.home, folder), path), found: about };
}

/** The files that lookups and `{% include %}` name, which may lie outside the usual folders. */
export function shipLookedUp(value: Value, place: Place): void {
  for (const text of textsIn(value).filter((it) => /lookup|query|q\(|\{%/.test(it))) {
    for (const { folder, path } of mentionsInFile("", Buffer.from(text), "templates")) {
      if (path === undefined || (folder !== "files" && folder !== "templates")) continue;
      for (const found of findAll(path, folder, place)) {
        if (folder === "files" && isEncryptedFile(found)) shipAsTemplate(path, found, place);
        else tryToShip(found, folder, place);
      }
    }
  }
}

/** For `with_fileglob`, whose files may be copied or rendered. */
export function shipGlob(patterns: Sourced, place: Place): void {
  for (const pattern of textsIn(patterns.value)) {
    refuseAbsolute(pattern, patterns);
    const found = findAll(pattern.replace(/\*|\?|\[.*?\]/g, "{{ any }}"), "files", place);
    for (const file of found) tryToShip(file, "files", place);
  }
}

function refuseAbsolute(path: string, { at }: Sourced): void {
  if (/^[/~]/.test(path))
    throw new Gap(`"${path}" is on Ansible's controller, outside the project`, at);
}

function shipAll(template: string, given: Sourced, folder: Folder, place: Place): Shipped {
  refuseAbsolute(template, given);
  const all = findAll(template, folder, place);
  const encrypted = folder === "files" ? all.filter(isEncryptedFile) : [];
  for (const found of all.filter((it) => !encrypted.includes(it))) {
    const path = tryToShip(found, folder, place);
    if (path === undefined) {
      throw new Gap(`it may name ${found.path}, which is too large`, given.at);
    }
    if (!path.endsWith(`/${found.name}`)) {
      throw new Gap(`it may name ${found.path}, whose name another playbook's file has`, given.at);
    }
  }
  if (OF_ONE_HOST.test(template)) {
    const message = "every node of the TaskBook can fetch the files that are meant for the others";
    noteDifference(place, given.at, message);
  }
  const name = new Sourced(nameInOutput(template, folder), given.source);
  const path = translate(name, siteOf(place, given.at));
  if (encrypted.length > 0) return { path, ...contentOfAny(path, encrypted, place) };
  return { path, mayBeFolder: mayNameFolder(template, folder, place) };
}

/** Returns the files that were left out. */
function shipTree(top: Found, folder: Folder, place: Place): string[] {
  if (!statIfAny(top.path)?.isDirectory()) return [];
  return filesUnder(top.path, ".").flatMap((name) => {
    const found = { ...top, path: join(top.path, name), name: posix.join(top.name, name) };
    return tryToShip(found, folder, place, { isNamed: false }) === undefined ? [found.path] : [];
  });
}

function tryToShip(
  found: Found,
  folder: Folder,
  place: Place,
  { isNamed } = { isNamed: true },
): string | undefined {
  const at = { file: found.path, line: 1, column: 1 };
  try {
    if (!isWithin(found.path, found.home, place.project)) {
      throw new Gap(LINKED_OUT);
    }
    const content = readBounded(found.path);
    const isOpened = isNamed && folder === "templates";
    if (isOpened || !isEncrypted(content)) return shipFile(found, content, folder, place);
    noteDifference(place, at, "this file is encrypted, so it is sealed only if a task names it");
  } catch (error) {
    if (!(error instanceof Gap)) throw error;
    noteDifference(place, at, error.message);
  }
  return undefined;
}

function shipFile(found: Found, content: Buffer, folder: Folder, place: Place): string {
  const { output, vault } = place.project.importing;
  const path = claimPath(found, folder, place.project);
  const { settings } = place;
  const site = siteOf(place, { file: found.path, line: 1, column: 1 });
  const plain = (): string =>
    isEncrypted(content) ? vault.template(content, site, settings) : content.toString();
  const text =
    folder === "templates" && isUtf8(content) ? withSettings(plain(), settings) : undefined;
  if (text !== undefined) place.contents.mention(text);
  if (output.files.has(path) && settings === undefined) return path;

  const isExecutable = (statSync(found.path).mode & 0o100) > 0;
  const shipped = text === undefined ? content : Buffer.from(translateFile(text, site));
  output.addFile(path, shipped, { isExecutable, from: found.path });
  if (text !== undefined) shipLookedUp(text, { ...place, file: found.path, settings: undefined });
  return path;
}

/** Those that it has already come last, and win. */
function withSettings(text: string, settings: string | undefined): string {
  if (settings === undefined) return text;
  const own = text.startsWith(HEADER) ? `,${text.slice(HEADER.length)}` : `\n${text}`;
  return `${HEADER} ${settings}${own}`;
}

function readBounded(path: string): Buffer {
  if (statSync(path).size <= LIMITS.taskBookFileBytes / 2) return readFileSync(path);
  throw new Gap(`${path} is over 32 MiB, so it was not copied: have the nodes download it`);
}
