import type { Location } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { Knowledge } from "./knowledge.ts";
import type { Output } from "./output/output.ts";
import type { Report } from "./report.ts";
import type { Settings } from "./settings.ts";
import type { VaultOptions } from "./vault/options.ts";

/** One pass over a project. Only `knowledge` outlasts it. */
export interface Importing {
  knowledge: Knowledge;
  settings: Settings;
  report: Report;
  output: Output;
  vault: Vault;
}

/** Where something that is being converted stands. */
export interface Site {
  importing: Importing;
  at: Location | undefined;
  /** The name of the role that it is in, which is its folder under `roles/`. */
  role: string | undefined;
  /** Within a task: takes steps that are to run before it, under its condition. */
  before?: ValueMap[];
}

/** Turns what Ansible Vault has encrypted into sealed Secrets. */
export interface Vault {
  /** For `!vault` text: a template that reads it. `key` is the one that it stands under. */
  value(armored: string, key: string, site: Site): string;
  /** For a file of variables that is encrypted whole: the same variables, which read Secrets. */
  variables(
    content: Buffer,
    site: Site,
    read: (text: string, site: Site) => Sourced | undefined,
  ): Sourced | undefined;
  /** For an encrypted file that is copied: a translated template that yields its content. */
  file(content: Buffer, site: Site): { content: string; encoding?: "base64" };
  /** For an encrypted template: one that renders the same, and has yet to be translated. */
  template(content: Buffer, site: Site, settings?: string): string;
  /** No password of Ansible's own is written out, even if it was not encrypted. */
  hideIfPassword(name: string, given: Sourced): Sourced;
  /** Has `read` go through an encrypted file, and lets none of its text into a report or an error. */
  discreetly<Result>(
    content: Buffer,
    site: Site,
    read: (plain: Buffer, site: Site) => Result,
  ): Result;
  /** A map of variables without its comments, and with templates that read its values. */
  hide(variables: Sourced, site: Site): Sourced;
  /** Adds the Secrets to the output, after the last pass. Throws if a password was wrong. */
  seal(site: Site, options: VaultOptions): Promise<void>;
}
