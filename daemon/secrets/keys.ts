import { hkdfSync } from "node:crypto";
import { Problem } from "../../apis/problem.ts";
import { slotId, type Slot } from "../../apis/secrets/sealing.ts";
import { decrypt, encrypt } from "../identity/cipher.ts";
import type { Keyring } from "../identity/keyring.ts";
import { parseRecord, type Ciphertext } from "../state/records.ts";

const KEY_BYTES = 32;
/** A ciphertext tells the length of its value only to within this many bytes. */
const PADDING_BYTES = 64;

/** The keys of Secrets in one state of the keyring. The latest encrypts, and all decrypt. */
export class SecretKeys {
  private readonly seeds: string[];

  constructor({ seed, secretSeeds = [] }: Pick<Keyring, "seed" | "secretSeeds">) {
    this.seeds = [seed, ...secretSeeds];
  }

  /** They count from 1. */
  get latest(): number {
    return this.seeds.length;
  }

  encrypt(value: string, slot: Slot): Ciphertext {
    const text = Buffer.from(JSON.stringify([slotId(slot), value]));
    const padded = Buffer.alloc(Math.ceil(text.length / PADDING_BYTES) * PADDING_BYTES, " ");
    text.copy(padded);
    const bytes = encrypt(padded, this.derive(this.latest, "values"));
    return { keyNumber: this.latest, bytes: bytes.toString("base64") };
  }

  /** Undefined unless `encrypt` made it for this very slot. */
  tryDecrypting({ keyNumber, bytes }: Ciphertext, slot: Slot): string | undefined {
    try {
      const padded = decrypt(Buffer.from(bytes, "base64"), this.derive(keyNumber, "values"));
      const [id, value] = parseRecord<[string, string]>(padded);
      return id === slotId(slot) ? value : undefined;
    } catch {
      return undefined;
    }
  }

  decrypt(ciphertext: Ciphertext, slot: Slot): string {
    const value = this.tryDecrypting(ciphertext, slot);
    if (value !== undefined) return value;
    throw new Problem({
      code: "Environment",
      message: `the stored value of "${slot.key}" in Secret "${slot.name}" cannot be decrypted`,
      remedy: "It is damaged, or from another cluster or a later tend. Apply or rotate it anew.",
    });
  }

  /** The age identities that open sealed values, latest first. */
  async identities(): Promise<string[]> {
    const { bech32 } = await import("@scure/base");
    const spelled = (index: number): string =>
      bech32.encodeFromBytes("AGE-SECRET-KEY-", this.derive(index + 1, "sealing")).toUpperCase();
    return this.seeds.map((_, index) => spelled(index)).reverse();
  }

  async recipient(): Promise<string> {
    const { identityToRecipient } = await import("age-encryption");
    const [latest = ""] = await this.identities();
    return identityToRecipient(latest);
  }

  private derive(keyNumber: number, purpose: "values" | "sealing"): Buffer {
    const seed = this.seeds[keyNumber - 1];
    if (seed === undefined) throw new RangeError(`there is no key ${keyNumber}`);
    return Buffer.from(hkdfSync("sha256", seed, "", `tend secrets ${purpose} 1`, KEY_BYTES));
  }
}
