// Backups on disk, plain or encrypted with age.
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { decodeText } from "../apis/manifests/text.ts";
import { messageOf, Problem } from "../apis/problem.ts";
import { decodeBackup, type Backup } from "../daemon/backup/file.ts";

const AGE_HEADER = "age-encryption.org/";
const AGE_ARMOR = "-----BEGIN AGE ENCRYPTED FILE-----";

/** Finds a bad recipient before any work is done. */
export async function encryptorFor(
  recipients: string[],
): Promise<(plain: Buffer) => Promise<Uint8Array>> {
  if (recipients.length === 0) return (plain) => Promise.resolve(plain);
  const { Encrypter } = await import("age-encryption");
  const encrypter = new Encrypter();
  for (const recipient of recipients) {
    try {
      encrypter.addRecipient(recipient.trim());
    } catch (cause) {
      const remedy = 'Give the public key that "age-keygen" prints, which starts with age1.';
      throw new Problem({
        code: "InvalidValue",
        message: "--to is not an age recipient",
        remedy,
        cause,
      });
    }
  }
  return (plain) => encrypter.encrypt(plain);
}

export async function readBackup(path: string, identityFile: string | undefined): Promise<Backup> {
  const name = path === "-" ? "standard input" : path;
  const file = path === "-" ? await buffer(process.stdin) : readGiven(path);
  const start = file.toString("latin1", 0, AGE_ARMOR.length);
  const isEncrypted = start.startsWith(AGE_HEADER) || start === AGE_ARMOR;
  return decodeBackup(isEncrypted ? await decrypted(file, name, identityFile) : file, name);
}

async function decrypted(
  file: Buffer,
  name: string,
  identityFile: string | undefined,
): Promise<Buffer> {
  const remedy = 'Give --identity with the file that "age-keygen" wrote for its recipient.';
  if (identityFile === undefined)
    throw new Problem({ code: "Usage", message: `${name} is encrypted`, remedy });
  const lines = decodeText(readGiven(identityFile), identityFile).split("\n");
  const { armor, Decrypter } = await import("age-encryption");
  try {
    const decrypter = new Decrypter();
    for (const line of lines.map((it) => it.trim())) {
      if (line.startsWith("AGE-SECRET-KEY-")) decrypter.addIdentity(line);
    }
    const isArmored = file.toString("latin1", 0, AGE_ARMOR.length) === AGE_ARMOR;
    return Buffer.from(await decrypter.decrypt(isArmored ? armor.decode(file.toString()) : file));
  } catch (cause) {
    const message = `${identityFile} does not open ${name}, or that is damaged`;
    throw new Problem({ code: "InvalidValue", message, remedy, cause });
  }
}

function readGiven(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (cause) {
    const message = `cannot read ${path}: ${messageOf(cause)}`;
    throw new Problem({ code: "MissingFile", message, remedy: "Check the path.", cause });
  }
}
