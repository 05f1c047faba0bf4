// Ansible Vault's values and files, which become sealed Secrets.
import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import { decodeText } from "../../../apis/manifests/text.ts";
import { Problem } from "../../../apis/problem.ts";
import { Sourced } from "../../../apis/values/source.ts";
import { isMap, type Value } from "../../../apis/values/value.ts";
import type { Site, Vault } from "../importing.ts";
import type { Knowledge } from "../knowledge.ts";
import { Report } from "../report.ts";
import { failingTemplate, isTemplate, translateFile } from "../templates/index.ts";
import { closedVariables, NO_PASSWORD } from "./closed.ts";
import { isConnectionPassword } from "./connection-passwords.ts";
import { hideWithin, Hoard } from "./hoard.ts";
import type { VaultOptions } from "./options.ts";
import type { Passwords } from "./passwords.ts";
import { addSecrets } from "./secrets.ts";
import { skeletonOf } from "./skeleton.ts";

export { isEncrypted } from "./cipher.ts";

export class SealingVault implements Vault {
  private readonly passwords: Passwords;
  /** As the pass before found them. */
  private readonly missing: Knowledge["missing"];
  private readonly hoard = new Hoard();
  /** It ends the import, also if whoever met it has made a gap of it. */
  private refusal: Problem | undefined;

  constructor(passwords: Passwords, knowledge: Knowledge) {
    this.missing = knowledge.missing;
    this.passwords = passwords;
  }

  value(armored: string, key: string, site: Site): string {
    const plain = this.open(armored, site);
    if (!plain) return unusable(`${key} ${NO_PASSWORD}`, site);
    if (!isUtf8(plain)) return unusable(`${key} is not text, so no variable can hold it`, site);
    const keep = this.hoard.keeperFor(key, site.at);
    return plain.length === 0 ? "" : `{{ ${keep(plain.toString())} }}`;
  }

  variables(
    content: Buffer,
    site: Site,
    read: (text: string, site: Site) => Sourced | undefined,
  ): Sourced | undefined {
    const file = site.at?.file ?? "";
    if (!this.open(content.toString(), site)) return closedVariables(this.missing, site);
    const plain = this.discreetly(content, site, (it, quiet) => read(decodeText(it, file), quiet));
    if (!plain || isMap(plain.value)) return plain && this.hide(plain, site);
    const message = "this encrypted file holds no variables, and only those can be sealed";
    const remedy = 'Decrypt it with "ansible-vault", and move its secrets to variables.';
    throw new Problem({ code: "Refused", at: site.at, message, remedy });
  }

  file(content: Buffer, site: Site): { content: string; encoding?: "base64" } {
    const name = basename(site.at?.file ?? "file");
    const plain = this.open(content.toString(), site);
    if (!plain) return { content: unusable(`${name} ${NO_PASSWORD}`, site) };
    const encoding = isUtf8(plain) ? undefined : "base64";
    const reading = this.hoard.keeperFor(name, site.at)(plain.toString(encoding));
    return { content: translateFile(`{{ ${reading} }}`, site), encoding };
  }

  template(content: Buffer, site: Site, settings = ""): string {
    const name = basename(site.at?.file ?? "template");
    const plain = this.open(content.toString(), site);
    if (!plain) return unusable(`${name} ${NO_PASSWORD}`, site);
    const text = plain.toString();
    if (!isUtf8(plain) || /_string\b/.test(settings + (/^#jinja2:.*/.exec(text)?.[0] ?? ""))) {
      return unusable(`${name} is encrypted, and is not UTF-8 or has delimiters of its own`, site);
    }
    if (isTemplate(text)) {
      const message =
        "the text and literals of this encrypted template are sealed, and its Jinja is in the open";
      site.importing.report.note("difference", site.at, message);
    }
    return skeletonOf(text, this.hoard.keeperFor(name, site.at), { isFile: true });
  }

  hideIfPassword(name: string, given: Sourced): Sourced {
    const { value, source, keyAt } = given;
    if (!isConnectionPassword(name) || isTemplate(value)) return given;
    const hidden = hideWithin(value, "value", this.hoard.keeperFor(name, keyAt));
    return new Sourced(hidden, source, keyAt);
  }

  discreetly<Result>(
    content: Buffer,
    site: Site,
    read: (plain: Buffer, site: Site) => Result,
  ): Result {
    const { importing, at } = site;
    const plain = this.open(content.toString(), site);
    if (!plain) {
      const remedy = "Give --vault-password-file or --ask-vault-pass.";
      throw new Problem({ code: "Refused", at, message: `this ${NO_PASSWORD}`, remedy });
    }
    const message =
      "this file was encrypted whole: its values are sealed, but for booleans and empty ones; its names and keys are in the open, and its comments are left out";
    importing.report.note("difference", at, message);
    try {
      return read(plain, { ...site, importing: { ...importing, report: new Report() } });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      throw new Problem({
        code: error.code,
        at: error.at,
        message: "the decrypted text has a fault here, which is not shown since it may be a secret",
        remedy: 'Mend it with "ansible-vault edit".',
      });
    }
  }

  hide(variables: Sourced, site: Site): Sourced {
    const entries = variables.entries().map(([name, { value, keyAt }]): [string, Value] => {
      return [name, hideWithin(value, "value", this.hoard.keeperFor(name, keyAt ?? site.at))];
    });
    return new Sourced(new Map(entries), variables.source);
  }

  async seal(site: Site, options: VaultOptions): Promise<void> {
    if (this.refusal) throw this.refusal;
    await addSecrets(this.hoard.all, site, options);
  }

  private open(armored: string, { at, importing }: Site): Buffer | undefined {
    importing.knowledge.hasSecrets = true;
    try {
      return this.passwords.open(armored, at);
    } catch (error) {
      if (error instanceof Problem) this.refusal ??= error;
      throw error;
    }
  }
}

function unusable(reason: string, { importing, at }: Site): string {
  importing.report.note("gap", at, reason);
  return failingTemplate(reason);
}
