// Ansible Vault's values and files, which become sealed Secrets.
import type { Location } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import type { Site } from "../importing.ts";
import { failingTemplate } from "../templates/index.ts";

export function isEncrypted(content: Buffer): boolean {
  return content.subarray(0, 15).toString("latin1") === "$ANSIBLE_VAULT;";
}

/** One for each pass. */
export class Vault {
  /** For `!vault` text: a template that reads it. `key` is the one that it stands under. */
  value(armored: string, key: string, site: Site): string {
    void armored;
    return this.closed(key, site.at, site);
  }

  /** For a file of variables that is encrypted whole: the same variables, which read Secrets. */
  variables(content: Buffer, site: Site): Sourced | undefined {
    void content;
    this.closed("this file", site.at, site);
    return undefined;
  }

  /** For an encrypted file of `copy` or `template`: a template that yields its content. */
  file(content: Buffer, as: "templates" | "files", site: Site): string {
    void [content, as];
    return this.closed("this file", site.at, site);
  }

  /** Adds the Secrets to the output, after the last pass. */
  seal(site: Site): Promise<void> {
    void site;
    return Promise.resolve();
  }

  private closed(what: string, at: Location | undefined, { importing }: Site): string {
    const reason = `${what} is encrypted, and no vault password was given`;
    importing.report.note("gap", at, reason);
    return failingTemplate(reason);
  }
}
