import { readFileSync } from "node:fs";
import type { Credentials } from "../../apis/identity.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { certificatesIn } from "../identity/holder.ts";

/**
 * Credentials that are renewed in place: whoever holds this always reads the present ones.
 * The certificate and its key share a file, so that no crash can leave them mismatched.
 */
export class CredentialFiles implements Credentials {
  readonly caFile: string;
  readonly identityFile: string;
  private known: Credentials | undefined;

  constructor(stem: string) {
    this.caFile = `${stem}-ca.crt`;
    this.identityFile = `${stem}.pem`;
  }

  get ca(): string {
    return this.read().ca;
  }

  get cert(): string {
    return this.read().cert;
  }

  get key(): string {
    return this.read().key;
  }

  /** As they are now. */
  read(): Credentials {
    if (this.known) return this.known;
    const identity = readFileSync(this.identityFile, "utf8");
    return (this.known = {
      ca: readFileSync(this.caFile, "utf8"),
      cert: certificatesIn(identity).join(""),
      key: /-----BEGIN ([A-Z ]*PRIVATE KEY)-----[^]+?-----END \1-----\n?/.exec(identity)?.[0] ?? "",
    });
  }

  write({ ca, cert, key }: Credentials): void {
    writePrivateFile(this.caFile, ca);
    writePrivateFile(this.identityFile, `${cert.trim()}\n${key.trim()}\n`);
    this.known = undefined;
  }
}
