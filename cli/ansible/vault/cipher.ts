// Ansible Vault's formats 1.1 and 1.2: a header line, then in hex the salt, a MAC and AES-256-CTR.
import { createDecipheriv, createHmac, pbkdf2Sync, timingSafeEqual } from "node:crypto";
import { Problem, type Location } from "../../../apis/problem.ts";

const HEADER = /^\s*\$ANSIBLE_VAULT;1\.[12];AES256(?:;[^\r\n]*)?[ \t]*(?=\s)/;
const BODY = /^((?:[\da-f]{2})+)\n([\da-f]{64})\n((?:[\da-f]{2})+)$/i;
const ROUNDS = 10_000;

export function isEncrypted(content: Buffer): boolean {
  return /^\uFEFF?\$ANSIBLE_VAULT;/.test(content.toString("utf8", 0, 18));
}

/** Undefined if none of the passwords is the right one. */
export function decrypt(
  armored: string,
  passwords: readonly Buffer[],
  at: Location | undefined,
): Buffer | undefined {
  const header = HEADER.exec(armored)?.[0];
  const hex = armored.slice(header?.length).replace(/\s/g, "");
  const parts = BODY.exec(Buffer.from(hex, "hex").toString("latin1")) ?? [];
  const [salt, mac, encrypted] = parts.slice(1).map((part) => Buffer.from(part, "hex"));
  if (header === undefined || !salt || !mac || !encrypted) {
    throw new Problem({
      code: "InvalidValue",
      at,
      message: "this is damaged, or is not in Ansible Vault's format 1.1 or 1.2",
      remedy: 'See whether "ansible-vault view" opens it, and encrypt it again.',
    });
  }

  for (const password of passwords) {
    const keys = pbkdf2Sync(password, salt, ROUNDS, 80, "sha256");
    const expected = createHmac("sha256", keys.subarray(32, 64)).update(encrypted).digest();
    if (!timingSafeEqual(expected, mac)) continue;
    const decipher = createDecipheriv("aes-256-ctr", keys.subarray(0, 32), keys.subarray(64));
    const padded = Buffer.concat([decipher.update(encrypted), decipher.final()]);
    return padded.subarray(0, padded.length - (padded.at(-1) ?? 0));
  }
  return undefined;
}
