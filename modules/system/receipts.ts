// The kernel respells what it is given, so a firewall or a mount never reads back as it was written.
// A receipt holds both spellings. Losing one costs no more than writing the resource again.
import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { systemCodeOf } from "../../apis/problem.ts";
import { textIfThere } from "./text-files.ts";

const FOLDER = "/var/cache/tend-receipts";
const VERSION = 1;

export const ON_RECEIPTS =
  `The kernel respells what it is given, so tend keeps both spellings in \`${FOLDER}\`. If ` +
  "that is lost, the next run may apply the step once more.";

export class Receipts<Receipt> {
  private readonly kind: string;

  constructor(kind: string) {
    this.kind = kind;
  }

  read(id: string): Receipt | undefined {
    try {
      const text = textIfThere(this.pathOf(id)) ?? "{}";
      const { version, receipt } = JSON.parse(text) as { version?: number; receipt?: Receipt };
      return version === VERSION ? receipt : undefined;
    } catch (error) {
      if (error instanceof SyntaxError || systemCodeOf(error) === "EACCES") return undefined;
      throw error;
    }
  }

  write(id: string, receipt: Receipt): void {
    const path = this.pathOf(id);
    mkdirSync(FOLDER, { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.new`, JSON.stringify({ version: VERSION, receipt }), { flush: true });
    renameSync(`${path}.new`, path);
  }

  remove(id: string): void {
    if (textIfThere(this.pathOf(id)) === undefined) return;
    rmSync(this.pathOf(id));
    if (readdirSync(FOLDER).length === 0) rmdirSync(FOLDER);
  }

  private pathOf(id: string): string {
    return join(FOLDER, `${this.kind}-${createHash("sha256").update(id).digest("hex")}.json`);
  }
}
