import { readdirSync } from "node:fs";
import type { Command } from "commander";
import { statIfAny } from "../../apis/manifests/files.ts";
import { Problem } from "../../apis/problem.ts";
import type { VaultOptions } from "../ansible/vault/options.ts";
import { addCommand, addGroup, collect, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { showLinesFrom } from "../output/problems.ts";

interface Options extends OutputOptions, VaultOptions {
  out: string;
  inventory?: string[];
  rolesPath?: string[];
  force?: boolean;
}

export function register(program: Command): void {
  const examples = [
    "tend import ansible site.yml -i hosts.ini --out site",
    "tend import ansible site.yml -i hosts.ini --vault-password-file ~/.vault --out site",
    "tend import ansible roles/nginx --out nginx",
  ];
  const group = addGroup(program, "import", "Turn another tool's files into manifests", examples);
  addCommand(group, "ansible <path>", "Convert an Ansible playbook or role", examples)
    .requiredOption("--out <dir>", "the folder to write, which must be new or empty")
    .option(
      "-i, --inventory <path>",
      'an INI or YAML inventory, a folder of them, or "host1,host2,"; may be repeated',
      collect,
    )
    .option("--roles-path <dir>", "another folder to look for roles in; may be repeated", collect)
    .option(
      "--vault-password-file <file>",
      "opens Ansible Vault's values; may be repeated",
      collect,
    )
    .option(
      "--vault-id <label@file>",
      'the same, as Ansible takes it; the file may be "prompt"; may be repeated',
      collect,
    )
    .option("-J, --ask-vault-pass", "ask for the vault's password")
    .option(
      "--recipient <key>",
      "seal Secrets to this public key, and not to the cluster's and --local's; may be repeated",
      collect,
    )
    .option("-n, --namespace <name>", "the namespace in which the Secrets will be applied")
    .option("--force", "write into a folder that is not empty, over files of the same names")
    .action(importFromAnsible);
}

async function importFromAnsible(path: string, options: Options): Promise<void> {
  const { importAnsible } = await import("../ansible/import.ts");
  const { summaryOf } = await import("../ansible/output/summary.ts");
  const { writeOutput } = await import("../ansible/output/writing.ts");
  const { textOnDisk } = await import("../ansible/yaml/read.ts");
  const { out, inventory: inventories = [], rolesPath: rolePaths = [] } = options;
  refuseToOverwrite(out, options.force ?? false);
  showLinesFrom(textOnDisk);

  const imported = await importAnsible({ path, inventories, rolePaths, vault: options });
  const { output, report, taskBooks } = imported;
  writeOutput(output, out);
  const files = [...output.files.keys()].sort();
  const data = { out, taskBooks, files, ...report.counts, findings: report.all };
  await print(options.output, data, () => summaryOf(imported, out));
}

function refuseToOverwrite(folder: string, isForced: boolean): void {
  const stats = statIfAny(folder);
  if (!stats || (stats.isDirectory() && (isForced || readdirSync(folder).length === 0))) return;
  throw new Problem({
    code: "AlreadyExists",
    message: `${folder} is ${stats.isDirectory() ? "not empty" : "not a folder"}`,
    remedy: `Name a new folder${stats.isDirectory() ? ", or give --force to write over its files" : ""}.`,
  });
}
