import { hkdfSync } from "node:crypto";
import { Problem } from "../../apis/problem.ts";
import { decrypt, encrypt } from "./cipher.ts";
import type { Keyring } from "./keyring.ts";

const KEY_BYTES = 32;
const PURPOSE = "tend sealed values 1";

/** Encrypts what nodes share through the store. Any control peer opens what another has sealed. */
export class Sealer {
  private readonly readKeyring: () => Promise<Pick<Keyring, "seed">>;

  /** The keyring is read at first use, so the store may still be empty. */
  constructor(readKeyring: () => Promise<Pick<Keyring, "seed">>) {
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

  private async sealingKey(): Promise<Buffer> {
    const { seed } = await this.readKeyring();
    return Buffer.from(hkdfSync("sha256", seed, "", PURPOSE, KEY_BYTES));
  }
}
