// What ansible.cfg and the environment say of a project.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { statIfAny } from "../../apis/manifests/files.ts";
import { decodeText } from "../../apis/manifests/text.ts";
import type { Location } from "../../apis/problem.ts";
import type { Report } from "./report.ts";

const FILE = "ansible.cfg";
const ON = /^(?:y|yes|on|1|true|t)$/i;
/** Settings that alter what a playbook means, by the values with which they do. */
const ALTERING: Record<string, RegExp> = {
  hash_behaviour: /^merge$/,
  jinja2_native: ON,
  jinja2_extensions: /./,
  force_handlers: ON,
  any_errors_fatal: ON,
  private_role_vars: ON,
  error_on_undefined_vars: /^(?:n|no|off|0|false|f)$/i,
  become_user: /^(?!root$)/,
  executable: /./,
};

export class Settings {
  private readonly entries = new Map<string, { text: string; at: Location }>();
  readonly file: string | undefined;

  /** Ansible looks in the current folder only. People run it from the playbook's as often. */
  constructor(folder: string) {
    const candidates = [process.env.ANSIBLE_CONFIG, FILE, join(folder, FILE)];
    this.file = candidates.find((path) => path !== undefined && statIfAny(path)?.isFile());
    if (this.file !== undefined) this.read(this.file);
  }

  /** Of `[defaults]` or `[privilege_escalation]`. `ANSIBLE_NAME` in the environment wins. */
  get(name: string): string | undefined {
    return process.env[`ANSIBLE_${name.toUpperCase()}`] ?? this.entries.get(name)?.text;
  }

  isOn(name: string): boolean {
    return ON.test(this.get(name) ?? "");
  }

  paths(name: string, separator = ":"): string[] {
    const isOwn = this.get(name) === this.entries.get(name)?.text;
    const base = isOwn ? dirname(this.file ?? ".") : ".";
    return (this.get(name) ?? "")
      .split(separator)
      .map((path) => path.trim().replace(/^~(?=\/)/, homedir()))
      .filter(Boolean)
      .map((path) => (isAbsolute(path) ? path : join(base, path)));
  }

  noteDifferences(report: Report): void {
    for (const [name, alters] of Object.entries(ALTERING)) {
      const text = this.get(name);
      if (text === undefined || !alters.test(text)) continue;
      const message = `the setting ${name} = ${text} is not followed: the output does what Ansible does without it`;
      report.note("difference", this.entries.get(name)?.at, message);
    }
  }

  private read(file: string): void {
    let section = "";
    for (const [index, line] of decodeText(readFileSync(file), file)
      .split(/\r\n?|\n/)
      .entries()) {
      section = /^\[(.*)\]/.exec(line)?.[1] ?? section;
      const [, name, text = ""] = /^(\w+)\s*[=:]\s*(.*?)(?:\s+;.*)?\s*$/.exec(line) ?? [];
      if (name === undefined || !["defaults", "privilege_escalation"].includes(section)) continue;
      this.entries.set(name.toLowerCase(), { text, at: { file, line: index + 1, column: 1 } });
    }
  }
}
