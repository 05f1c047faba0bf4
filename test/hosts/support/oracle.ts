// Runs a playbook with Ansible on one throwaway host, and its import on another.
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { RunReport, StepReport } from "../../../apis/report.ts";
import { ok } from "../../support/cli.ts";
import { writeFiles } from "../../support/temporary.ts";
import { offerPackages } from "./apt-repository.ts";
import { differencesBetween } from "./differences.ts";
import { EXCHANGE, freshHost, type TestHost } from "./host.ts";

/** Where each host has the project, and where tend's has what was imported. */
export const PROJECT = join(EXCHANGE, "project");
export const IMPORTED = join(EXCHANGE, "imported");

/** Its one host has the name that `--local` gives a node. */
const INVENTORY = "local\n";

const ANSIBLE_ENVIRONMENT = {
  LC_ALL: "C.UTF-8",
  ANSIBLE_PIPELINING: "1",
  ANSIBLE_PYTHON_INTERPRETER: "/usr/bin/python3",
  ANSIBLE_HOME: "/run/ansible",
};

export interface Trial {
  /** A folder to copy, and files to write over it. */
  folder?: string;
  files?: Record<string, string | Uint8Array>;
  /** The default is `site.yml`. */
  playbook?: string;
  /** In the project. It must call the host `local`. The default has no groups. */
  inventory?: string;
  /** Debian packages that the hosts may install. */
  packages?: string[];
  /** What is done to both hosts first: a script, or a function. */
  prepare?: string | ((host: TestHost) => Promise<unknown>);
  /** Differences that are expected, by their names: see `differencesBetween`. */
  ignore?: RegExp[];
  /** More arguments, for each of the three commands. */
  ansibleArgs?: string[];
  importArgs?: string[];
  applyArgs?: string[];
}

/** The hosts last until the test ends. It throws only if the import or its output is refused. */
export async function consultOracle(trial: Trial) {
  const { playbook = "site.yml", inventory = "inventory.ini" } = trial;
  const [original, imported] = await Promise.all([hostFor(trial), hostFor(trial)]);
  const given = [playbook, "-i", inventory];

  const runAnsible = () =>
    original.run(["ansible-playbook", ...given, "-c", "local", ...(trial.ansibleArgs ?? [])], {
      cwd: PROJECT,
      env: ANSIBLE_ENVIRONMENT,
    });
  const importAndApply = async () => {
    const args = ["import", "ansible", ...given, "--out", IMPORTED, ...(trial.importArgs ?? [])];
    await ok(imported.tend(args, { cwd: PROJECT }));
    return apply(imported, trial);
  };
  const [ansible, first] = await Promise.all([runAnsible(), importAndApply()]);

  const sides = [
    { name: "Ansible", host: original },
    { name: "tend", host: imported },
  ] as const;
  const differences = await differencesBetween(...sides, trial.ignore);
  const second = await apply(imported, trial);
  const report = readFileSync(join(imported.exchange, "imported", "REPORT.md"), "utf8");
  return { differences, ansible, first, second, report, hosts: { original, imported } };
}

/** Both succeed, the hosts are alike, and a second run changes only the steps of these names. */
export async function expectSameAsAnsible(trial: Trial, changedAgain: string[] = []) {
  const outcome = await consultOracle(trial);
  const { ansible, first, second, differences } = outcome;
  expect(ansible.status, `Ansible:\n${ansible.stdout.slice(-3000)}${ansible.stderr}`).toBe(0);
  expect(first.failures, "why tend failed").toEqual([]);
  expect(differences, "how the hosts differ").toEqual([]);
  expect(second.failures, "why tend's second run failed").toEqual([]);
  expect(second.changed, "what the second run changed").toEqual(changedAgain);
  return outcome;
}

async function hostFor({ folder, files = {}, inventory, packages, prepare }: Trial) {
  const host = await freshHost();
  const project = join(host.exchange, "project");
  if (folder) cpSync(folder, project, { recursive: true, verbatimSymlinks: true });
  writeFiles(project, files);
  const usual = join(project, "inventory.ini");
  if (inventory === undefined && !existsSync(usual)) writeFileSync(usual, INVENTORY);

  if (packages) await offerPackages(host, packages);
  await (typeof prepare === "string" ? host.sh(prepare) : prepare?.(host));
  return host;
}

async function apply(host: TestHost, { applyArgs = [] }: Trial) {
  const args = ["apply", "-f", IMPORTED, "--local", "-o", "json", ...applyArgs];
  const { status, stdout, stderr } = await host.tend(args, { env: { LC_ALL: "C.UTF-8" } });
  const runs: RunReport[] | undefined = stdout.startsWith("{") && JSON.parse(stdout).runs;
  if (!runs) throw new Error(`exit status ${status}\n${stdout}\n${stderr}`);

  const nodes = runs.flatMap((run) => Object.values(run.nodes));
  const steps: StepReport[] = nodes.flatMap((node) => ("steps" in node ? node.steps : []));
  const changed = steps.filter((step) => step.status === "changed").map(({ name }) => name);
  const failures = nodes
    .filter((node) => node.status !== "succeeded")
    .map(({ status, problem }) => JSON.stringify(problem ?? status));
  return { steps, changed, failures };
}
