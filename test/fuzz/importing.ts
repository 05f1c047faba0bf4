// What holds of every import from Ansible.
import assert from "node:assert/strict";
import { join } from "node:path";
import { loadManifests } from "../../apis/manifests/load.ts";
import { describeProblem } from "../../apis/problem.ts";
import { importAnsible } from "../../cli/ansible/import.ts";
import { writeOutput } from "../../cli/ansible/output/writing.ts";
import { examine } from "../../cli/manifests.ts";
import { inFolder } from "./files.ts";
import { refused } from "./oracles.ts";
import type { Input } from "./target.ts";

/** Imports `site.yml`, with `hosts` if there is one. What is written has to pass `tend check`. */
export function checkImport(files: Input) {
  // ansible.cfg marks the top of the project, above which nothing is copied.
  return inFolder({ "ansible.cfg": "", "site.yml": "", ...files }, async (folder) => {
    const inventories = "hosts" in files ? [join(folder, "hosts")] : [];
    const request = { path: join(folder, "site.yml"), inventories, rolePaths: [] };
    const imported = await importAnsible(request).catch((error) => refused(error));
    if (typeof imported === "boolean") return false;

    const names = [...imported.output.files.keys()];
    assert.ok(
      names.every((name) => join("out", name).startsWith("out/")),
      "a file is written elsewhere",
    );
    writeOutput(imported.output, join(folder, "out"));
    const manifests = await loadManifests([join(folder, "out")]);
    const { problems } = await examine(manifests, { hasCluster: true });
    assert.deepEqual(problems.map(describeProblem), []);
    return true;
  });
}
