// Reads a YAML file as Ansible does.
import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { LIMITS } from "../../../apis/limits.ts";
import { statIfAny } from "../../../apis/manifests/files.ts";
import { decodeText, withPlainLines } from "../../../apis/manifests/text.ts";
import { readAnyYaml } from "../../../apis/manifests/yaml.ts";
import { Problem, throwIfAny } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import type { Site } from "../importing.ts";
import { withoutConnectionPasswords } from "../vault/connection-passwords.ts";
import { isEncrypted } from "../vault/index.ts";
import { attachComments } from "./comments.ts";
import { withIndentedBrackets } from "./indentation.ts";
import { AnsibleReader } from "./reader.ts";

/** Undefined for a file that is empty. One that is encrypted must hold variables. */
export function readAnsibleFile(file: string, site: Site): Sourced | undefined {
  const at = { file, line: 1, column: 1 };
  const stats = statSync(file);
  if (!stats.isFile()) {
    const message = `${basename(file)} is not a file`;
    throw new Problem({ code: "MissingFile", at, message, remedy: "Name a YAML file." });
  }
  if (stats.size > LIMITS.manifestBytes) {
    const message = "a YAML file may hold at most 16 MiB";
    throw new Problem({ code: "LimitExceeded", at, message, remedy: "Split it." });
  }
  const content = readFileSync(file);
  const read = (text: string, own: Site): Sourced | undefined => readAnsibleYaml(text, file, own);
  if (isEncrypted(content)) return site.importing.vault.variables(content, { ...site, at }, read);
  return read(decodeText(content, file), site);
}

/** To show the line of a problem. A file of variables may hold passwords, so none of its lines is. */
export function textOnDisk(file: string): string | undefined {
  if (!statIfAny(file)?.isFile() || /vars|defaults|inventor|hosts/.test(file)) return undefined;
  return withoutConnectionPasswords(readFileSync(file, "utf8"));
}

/** With its comments, and with templates in place of `!vault` values. */
export function readAnsibleYaml(saved: string, file: string, site: Site): Sourced | undefined {
  const text = withIndentedBrackets(withPlainLines(saved).replaceAll("\r\n", "\n"));
  const { documents, problems } = readAnyYaml(
    text,
    file,
    (given, locate) => new AnsibleReader(given, locate, site),
  );
  throwIfAny(problems);
  const [first, second] = documents;
  if (second) {
    throw new Problem({
      code: "Syntax",
      at: second.at,
      message: "Ansible reads only one YAML document from a file",
      remedy: 'Remove the "---" above, or split the file.',
    });
  }
  if (first) attachComments(first, text);
  return first;
}
