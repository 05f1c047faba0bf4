// With --local, the generated values of each Secret are kept in a file in the state folder.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { Problem } from "../../apis/problem.ts";

const FORMAT = 1;

export class GeneratedValues {
  private readonly path: string;

  constructor(stateFolder: string, namespace: string, name: string) {
    this.path = join(stateFolder, "generated", `${digestOf(`${namespace}/${name}`)}.json`);
  }

  /** One that cannot be read is an error, since making it anew would change a password. */
  read(): Map<string, string> {
    if (!existsSync(this.path)) return new Map();
    const { format, values } = parsed(readFileSync(this.path, "utf8"));
    if (format === FORMAT && values) return new Map(values);
    throw new Problem({
      code: "Environment",
      message: `${this.path}, which holds generated values, is damaged or from a later tend`,
      remedy: "Restore it, or upgrade tend. If you remove it, new values are made.",
    });
  }

  write(values: ReadonlyMap<string, string>): void {
    writePrivateFile(this.path, JSON.stringify({ format: FORMAT, values: [...values] }));
  }
}

/** The parser's own message would quote the file. */
function parsed(text: string): { format?: unknown; values?: [string, string][] } {
  try {
    return (JSON.parse(text) as object | null) ?? {};
  } catch {
    return {};
  }
}
