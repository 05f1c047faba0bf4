import { createCipheriv, createHmac, pbkdf2Sync, randomBytes } from "node:crypto";

/** What `ansible-vault encrypt` writes. test/ansible has the real one's files opened too. */
export function encrypted(plain: string, password: string, salt = randomBytes(32)) {
  const keys = pbkdf2Sync(password, salt, 10_000, 80, "sha256");
  const spare = 16 - (Buffer.byteLength(plain) % 16);
  const cipher = createCipheriv("aes-256-ctr", keys.subarray(0, 32), keys.subarray(64));
  const body = cipher.update(Buffer.concat([Buffer.from(plain), Buffer.alloc(spare, spare)]));
  const mac = createHmac("sha256", keys.subarray(32, 64)).update(body).digest();
  const lines = [salt, mac, body].map((part) => part.toString("hex")).join("\n");
  return `$ANSIBLE_VAULT;1.1;AES256\n${Buffer.from(lines)
    .toString("hex")
    .replace(/.{1,80}/g, "$&\n")}`;
}

/** The same as a YAML value. */
export function inline(plain: string, password: string) {
  return `!vault ${JSON.stringify(encrypted(plain, password))}`;
}
