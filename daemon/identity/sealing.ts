import { hkdfSync } from "node:crypto";
import { Problem } from "../../apis/problem.ts";
import { decrypt, encrypt } from "./cipher.ts";
import type { Keyring } from "./keyring.ts";

const KEY_BYTES = 32;
const PURPOSE = "tend sealed values 1";

/** Encrypts what nodes share through the store. Any control peer opens what another has sealed. */
export class Sealer {
  private readonly readKeyring: () => Promise<Keyring>;
  private key: Buffer | undefined;

  /** The keyring is read at first use, so the store may still be empty. */
  constructor(readKeyring: () => Promise<Keyring>) {
    this.readKeyring = readKeyring;
  }

  async seal(plain: Buffer): Promise<Buffer> {
    return encrypt(plain, await this.sealingKey());
  }

  async open(sealed: Buffer): Promise<Buffer> {
    const key = await this.sealingKey();
    try {
      return decrypt(sealed, key);
    } catch (cause) {
      throw new Problem({
        code: "Environment",
        message: "a sealed value in the store is damaged, or from another cluster or a later tend",
        remedy:
          "Check that all control peers run the same version, and that only they write to the store.",
        cause,
      });
    }
  }

  /** Derived from a key that only control peers have, so that every keyring yields one. */
  private async sealingKey(): Promise<Buffer> {
    if (this.key) return this.key;
    const { authority } = await this.readKeyring();
    this.key = Buffer.from(hkdfSync("sha256", authority.key, "", PURPOSE, KEY_BYTES));
    return this.key;
  }
}
