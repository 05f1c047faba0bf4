// dpkg's own record of what is installed, read without starting a process.
import { statSync } from "node:fs";
import { namesOnHost } from "../paths/kind.ts";
import { textIfThere } from "../system/text-files.ts";

export const STATUS = "/var/lib/dpkg/status";
/** Changes that dpkg has not yet folded into its status, because it is running or was killed. */
const UPDATES = "/var/lib/dpkg/updates";
const APT_MARKS = "/var/lib/apt/extended_states";

export interface Entry {
  id: string;
  name: string;
  version: string;
  selection: string;
  status: string;
  paragraph: string;
}

export interface Status {
  architecture: string;
  entries: Map<string, Entry>;
}

let last: { stamp: string; status: Status } | undefined;

export function readStatus(): Status {
  const updates = namesOnHost(UPDATES).filter((name) => /^\d+$/.test(name));
  const { ino, ctimeNs } = statSync(STATUS, { bigint: true });
  const stamp = [ino, ctimeNs, ...updates].join();
  if (last?.stamp !== stamp) {
    const files = [STATUS, ...updates.sort().map((name) => `${UPDATES}/${name}`)];
    last = { stamp, status: parseStatus(files.flatMap(paragraphsIn)) };
  }
  return last.status;
}

function paragraphsIn(file: string): string[] {
  return textIfThere(file)?.split("\n\n") ?? [];
}

function parseStatus(paragraphs: string[]): Status {
  const own = paragraphs.find((paragraph) => fieldOf(paragraph, "Package") === "dpkg");
  const architecture = fieldOf(own ?? "", "Architecture");
  const entries = new Map<string, Entry>();
  for (const paragraph of paragraphs) {
    const id = idIn(paragraph, architecture);
    const [selection = "", , status = "not-installed"] = fieldOf(paragraph, "Status").split(" ");
    const [name, version] = [fieldOf(paragraph, "Package"), fieldOf(paragraph, "Version")];
    if (status === "not-installed") entries.delete(id);
    else entries.set(id, { id, name, version, selection, status, paragraph });
  }
  return { architecture, entries };
}

export function fieldOf(paragraph: string, name: string): string {
  const start = `\n${paragraph}`.indexOf(`\n${name}:`);
  if (start < 0) return "";
  const end = paragraph.indexOf("\n", start);
  return paragraph.slice(start + name.length + 1, end < 0 ? undefined : end).trim();
}

export function idIn(paragraph: string, native: string): string {
  return plainName(
    `${fieldOf(paragraph, "Package")}:${fieldOf(paragraph, "Architecture")}`,
    native,
  );
}

/** Only a foreign architecture is part of a name. */
export function plainName(name: string, native: string): string {
  const [bare = "", architecture = native] = name.split(":");
  return [native, "all", "any", "native"].includes(architecture) ? bare : name;
}

export function isInstalled(entry: Entry | undefined): entry is Entry {
  return entry !== undefined && entry.status !== "config-files";
}

/** The packages that apt installed only because others asked for them. */
export function readAutomatic(): Set<string> {
  const marked = paragraphsIn(APT_MARKS).filter((it) => fieldOf(it, "Auto-Installed") === "1");
  return new Set(marked.map((paragraph) => idIn(paragraph, readStatus().architecture)));
}
