// The small files and tables in which a host describes itself.
import { readdirSync, readFileSync } from "node:fs";

/** Trimmed. Empty for a file that this host lacks, or hides from this user. */
export function readIfThere(path: string): string {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    return "";
  }
}

/** Sorted. Empty for a folder that this host lacks, or hides from this user. */
export function listIfThere(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** The words of each line that has any. */
export function rowsOf(text: string): [first: string, ...rest: string[]][] {
  return text.split("\n").flatMap((line) => {
    const [first, ...rest] = line.trim().split(/\s+/);
    return first ? [[first, ...rest]] : [];
  });
}

/** Lines like `NAME="value"`, or like `Name: value` if that is the separator. */
export function settingsOf(text: string, separator: "=" | ":" = "="): Map<string, string> {
  const settings = new Map<string, string>();
  for (const line of text.split("\n")) {
    const index = line.indexOf(separator);
    if (index < 0) continue;
    const value = line.slice(index + 1).trim();
    settings.set(line.slice(0, index).trim(), value.replace(/^(["'])(.*)\1$/, "$2"));
  }
  return settings;
}
