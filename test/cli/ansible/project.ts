// Imports a project that a test has written, without starting the CLI.
import { join } from "node:path";
import { expect } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { importAnsible } from "../../../cli/ansible/import.ts";
import { contentOf, writeOutput } from "../../../cli/ansible/output/writing.ts";
import { tend } from "../../support/cli.ts";
import { temporaryFolder } from "../../support/temporary.ts";

export async function importProject(files: Record<string, string | Uint8Array>, path = "site.yml") {
  const top = temporaryFolder(
    Object.fromEntries(Object.entries(files).map(([name, it]) => [join("project", name), it])),
  );
  const folder = join(top, "project");
  const { output, report } = await importAnsible({
    path: join(folder, path),
    inventories: [],
    rolePaths: [],
  });
  const text = (name: string) => {
    const file = output.files.get(name);
    if (!file) throw new Error(`there is no ${name} among ${[...output.files.keys()].join(", ")}`);
    return contentOf(file).toString();
  };
  const findings = report.all.map(({ kind, at, message }) =>
    `${kind} ${at?.file}:${at?.line} ${message}`.replaceAll(`${folder}/`, ""),
  );
  return {
    names: [...output.files.keys()].sort(),
    counts: report.counts,
    findings,
    text,
    yaml: (name: string) => parse(text(name)),
    specs: () => parseAllDocuments(text("site.yaml")).map((it) => it.toJS().spec),
    /** What the steps logged, and why the run failed if it did. */
    async run(...args: string[]) {
      writeOutput(output, join(top, "out"));
      const flags = ["--local", "--state-dir", join(top, "state"), "-o", "json", ...args];
      const { stdout, stderr } = await tend(["apply", "-f", join(top, "out"), ...flags]);
      expect(stdout, stderr).toMatch(/^\{/);
      const nodes = JSON.parse(stdout).runs.flatMap((run: { nodes: object }) =>
        Object.values(run.nodes),
      );
      const steps: { log?: string }[] = nodes.flatMap(
        (node: { steps?: object[] }) => node.steps ?? [],
      );
      const failure: string | undefined = nodes.find((node: { problem?: object }) => node.problem)
        ?.problem.message;
      return { logs: steps.flatMap(({ log }) => log ?? []), failure };
    },
  };
}

/** A playbook of one play with these tasks, whose first is on line 3. */
export function playOf(tasks: string) {
  return `- hosts: all\n  tasks:\n${tasks.replace(/^\n/, "").replace(/^(?=.)/gm, "    ")}\n`;
}
