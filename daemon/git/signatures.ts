import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { shortCommit } from "../../apis/git-names.ts";
import { Problem, systemCodeOf } from "../../apis/problem.ts";
import { ACCESS, withAccessFiles } from "./access.ts";
import { GitFailure, refName, runGit } from "./command.ts";

const IMPORT_TIMEOUT_MS = 20_000;

/** Throws unless one of these keys has signed the commit. No other key is known to git meanwhile. */
export async function requireSignature(
  folder: string,
  commit: string,
  keys: readonly string[],
): Promise<void> {
  const isGpg = (key: string): boolean => key.includes("BEGIN PGP");
  const cleaned = keys.map((key) => key.replaceAll("\r", "").trim());
  const signers = cleaned.filter((key) => !isGpg(key)).map((key) => `tend namespaces="git" ${key}`);
  const files = {
    signers: `${signers.join("\n")}\n`,
    "keys.asc": `${cleaned.filter(isGpg).join("\n")}\n`,
    "gpg.conf": "no-autostart\nno-auto-key-retrieve\n",
  };
  const env = { GNUPGHOME: join(folder, ACCESS) };

  await withAccessFiles(folder, files, async () => {
    if (cleaned.some(isGpg)) await importKeys(env);
    try {
      await runGit(folder, (git) => git.cmd`verify-commit ${refName(commit)}`, { env });
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
      const fault =
        error.message === "" ? "is not signed" : "has no good signature by a listed key";
      throw new Problem({
        code: "Refused",
        message: `the commit ${shortCommit(commit)} ${fault}`,
        remedy: 'Push one that is signed with a key in the Repository\'s "signedBy".',
      });
    }
  });
}

async function importKeys(env: { GNUPGHOME: string }): Promise<void> {
  try {
    await promisify(execFile)("gpg", ["--batch", "--import", join(env.GNUPGHOME, "keys.asc")], {
      env: { ...env, PATH: process.env["PATH"] },
      timeout: IMPORT_TIMEOUT_MS,
    });
  } catch (error) {
    const isMissing = systemCodeOf(error) === "ENOENT";
    throw new Problem({
      code: "Environment",
      message: isMissing ? "gpg is not installed" : 'gpg cannot read the keys in "signedBy"',
      remedy: isMissing
        ? "Install it on each control peer."
        : 'Give each as "gpg --export --armor" prints it.',
    });
  }
}
