// A control peer's root key, and those that it has been offered for a rotation that may yet commit.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import type { Home } from "../home/home.ts";
import { openKeyring, type Keyring } from "./keyring.ts";

const SUFFIX = ".key";
/** Far longer than a rotation takes from its offer to its commit. */
const OFFER_KEPT_MS = 24 * 3_600_000;

export class RootKeyFiles {
  private readonly home: Home;
  private readonly offers: string;
  private readonly copyPath: string;

  constructor(home: Home) {
    this.home = home;
    this.offers = home.path("pki", "offered");
    this.copyPath = home.path("pki", "keyring");
  }

  get inUse(): Buffer {
    return this.home.rootKey;
  }

  /** As this peer last read it. With it, a peer whose certificates have expired renews them alone. */
  get keyring(): Keyring | undefined {
    return openKeyring(this.sealedCopy, this.inUse);
  }

  /** The one in use comes first. */
  all(): Buffer[] {
    const read = (path: string): Buffer => Buffer.from(readFileSync(path, "utf8"), "base64");
    return [this.inUse, ...this.offered().map(read)];
  }

  /** Durable when it returns. */
  keep(key: Buffer): void {
    writePrivateFile(this.pathOf(key), key.toString("base64"));
  }

  /** For the key that has just opened the stored keyring, so that older offers have come to nothing. */
  adopt(key: Buffer, sealed: Buffer): void {
    if (!key.equals(this.inUse)) {
      writePrivateFile(this.home.path("pki", "root.key"), key.toString("base64"));
    }
    if (!this.sealedCopy?.equals(sealed)) writePrivateFile(this.copyPath, sealed);
    const isSpent = (path: string): boolean =>
      path === this.pathOf(key) || Date.now() - statSync(path).mtimeMs > OFFER_KEPT_MS;
    for (const path of this.offered().filter(isSpent)) rmSync(path);
  }

  private get sealedCopy(): Buffer | undefined {
    return existsSync(this.copyPath) ? readFileSync(this.copyPath) : undefined;
  }

  private offered(): string[] {
    const names = existsSync(this.offers) ? readdirSync(this.offers) : [];
    return names.filter((name) => name.endsWith(SUFFIX)).map((name) => join(this.offers, name));
  }

  private pathOf(key: Buffer): string {
    return join(this.offers, digestOf(key) + SUFFIX);
  }
}
