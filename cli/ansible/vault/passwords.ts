// Where vault passwords come from. None is ever an argument, or part of a message.
import { spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { statIfAny } from "../../../apis/manifests/files.ts";
import { messageOf, Problem, type Location } from "../../../apis/problem.ts";
import { askQuietly } from "../../sealing.ts";
import type { Settings } from "../settings.ts";
import { decrypt } from "./cipher.ts";
import type { VaultOptions } from "./options.ts";

const PROGRAM_TIMEOUT_MS = 120_000;
const PROMPT = "prompt";

/** Opens each text once, since that is slow on purpose. */
export class Passwords {
  private readonly all: readonly Buffer[];
  private readonly opened = new Map<string, Buffer>();

  constructor(all: readonly Buffer[] = []) {
    this.all = all;
  }

  /** Undefined if there are no passwords. */
  open(armored: string, at: Location | undefined): Buffer | undefined {
    if (this.all.length === 0) return undefined;
    const plain = this.opened.get(armored) ?? decrypt(armored, this.all, at);
    if (plain) return this.opened.set(armored, plain).get(armored);
    throw new Problem({
      code: "InvalidValue",
      at,
      message: `this is encrypted with another vault password than ${this.all.length > 1 ? "those" : "the one"} given`,
      remedy: "Check the password. If the project has several, repeat --vault-password-file.",
    });
  }
}

export async function readPasswords(options: VaultOptions, settings: Settings): Promise<Passwords> {
  const { vaultPasswordFile = [], vaultId = [], askVaultPass = false } = options;
  const { ANSIBLE_VAULT_PASSWORD_FILE: file, ANSIBLE_VAULT_IDENTITY_LIST: list } = process.env;
  const all: Buffer[] = [];
  for (const id of [...vaultId, ...(list ? list.split(",") : [])]) {
    const [, label, source = ""] = /^(?:([^@]*)@)?(.*)$/s.exec(id.trim()) ?? [];
    all.push(source === PROMPT ? await ask(label) : fromFile(source, label));
  }
  for (const path of [...vaultPasswordFile, ...(file ? [file] : [])]) all.push(fromFile(path));
  if (askVaultPass) all.push(await ask());
  // A program that only the project's own ansible.cfg names is not run.
  const configured = all.length > 0 ? [] : settings.paths("vault_password_file", "\n");
  const readable = configured.filter((path) => statIfAny(path)?.isFile() && !isProgram(path));
  return new Passwords([...all, ...readable.map((path) => fromFile(path))]);
}

async function ask(label?: string): Promise<Buffer> {
  const typed = await askQuietly(label ? `Vault password (${label})` : "Vault password");
  return nonEmpty(typed.trim(), "utf8", "the vault password that was typed");
}

/** A file that is a program prints the password, as it does for Ansible. */
function fromFile(given: string, label = "default"): Buffer {
  const path = resolve(given.replace(/^~(?=\/)/, homedir()));
  const what = `the vault password file ${given}`;
  let content: string;
  try {
    content = readFileSync(given === "-" ? 0 : path, "latin1");
  } catch (cause) {
    const message = `cannot read ${what}: ${messageOf(cause)}`;
    throw new Problem({ code: "MissingFile", message, remedy: "Check its path and mode.", cause });
  }
  if (given === "-" || !isProgram(path)) {
    const text = content.replace(/^(?:\xef\xbb\xbf)?[ \t-\r]*|[ \t-\r]+$/g, "");
    return nonEmpty(text, "latin1", what);
  }

  const words = /-client(?:\.\w+)?$/.test(path) ? ["--vault-id", label] : [];
  const { status, stdout } = spawnSync(path, words, {
    stdio: ["inherit", "pipe", "inherit"],
    encoding: "latin1",
    timeout: PROGRAM_TIMEOUT_MS,
  });
  if (status === 0) return nonEmpty(stdout.replace(/^[\r\n]+|[\r\n]+$/g, ""), "latin1", what);
  const message = `${what} is a program, and it failed or took over two minutes`;
  throw new Problem({ code: "InvalidValue", message, remedy: "Run it by hand to see why." });
}

function isProgram(path: string): boolean {
  const stats = statSync(path);
  if (!stats.isFile() || (stats.mode & 0o111) === 0) return false;
  const content = readFileSync(path, "latin1");
  return content.startsWith("#!") || content.startsWith("\x7fELF");
}

function nonEmpty(text: string, encoding: BufferEncoding, what: string): Buffer {
  if (text !== "") return Buffer.from(text, encoding);
  const remedy = "Give the password, or none to import without the vault's values.";
  throw new Problem({ code: "InvalidValue", message: `${what} is empty`, remedy });
}
