import { statSync } from "node:fs";
import type { Command } from "commander";
import { MiB } from "../../apis/limits.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { Problem } from "../../apis/problem.ts";
import { decodeBackup } from "../../daemon/backup/file.ts";
import { encryptorFor } from "../backup-files.ts";
import { withClient } from "../connect.ts";
import { addCommand, collect, endpointOption, type ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";

const OBJECTS = "state/objects/";

export function register(program: Command): void {
  const description =
    "Write all of the cluster's state and its keys to a file, or with - to standard output";
  addCommand(program, "backup <file>", description, [
    "tend backup tend.backup",
    'tend backup tend.backup.age --to "$(age-keygen -y key.txt)"',
  ])
    .option("--to <recipient>", "encrypt it to this age public key; may be repeated", collect)
    .addOption(endpointOption())
    .action(backup);
}

async function backup(file: string, options: ClusterOptions & { to?: string[] }): Promise<void> {
  const { to = [] } = options;
  // It is put in place by a rename, which would replace a device or a pipe.
  const isOdd =
    file === "-"
      ? process.stdout.isTTY
      : statSync(file, { throwIfNoEntry: false })?.isFile() === false;
  if (isOdd) {
    const message = `${file === "-" ? "a terminal" : file} cannot take a backup`;
    throw new Problem({ code: "Usage", message, remedy: "Name a file, or give - and a pipe." });
  }
  const encrypt = await encryptorFor(to);
  const plain = await withClient(options, (client) => client.operations.backup());
  // An earlier backup is replaced only by one that is known to open.
  const { header, records, blobs } = await decodeBackup(plain, "what the cluster sent");
  const content = await encrypt(plain);
  if (file === "-") return void process.stdout.write(content);

  writePrivateFile(file, content);
  const objects = records.filter(({ key }) => key.startsWith(OBJECTS)).length;
  const isEncrypted = to.length > 0;
  const summary = {
    file,
    createdAt: header.createdAt,
    objects,
    blobs: blobs.size,
    bytes: content.length,
    isEncrypted,
  };
  await print(options.output, summary, () => [
    `Wrote ${objects} objects and ${blobs.size} blobs to ${file} (${(content.length / MiB).toFixed(1)} MiB).`,
    ...(isEncrypted
      ? []
      : ["It holds all of the cluster's keys and Secrets: keep it private, or use --to."]),
  ]);
}
