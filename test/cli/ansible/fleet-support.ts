import { join } from "node:path";
import { vi } from "vitest";
import { Fleet } from "../../../apis/fleet.ts";
import { NodeGroup } from "../../../apis/kinds/node-group.ts";
import { targetIn } from "../../../apis/kinds/target.ts";
import { Variable } from "../../../apis/kinds/variable.ts";
import { loadManifests } from "../../../apis/manifests/load.ts";
import { specOf } from "../../../apis/manifests/spec.ts";
import { toPlain } from "../../../apis/values/plain.ts";
import { compareRanks, rankOn } from "../../../apis/variables/ranking.ts";
import { importAnsible } from "../../../cli/ansible/import.ts";
import { contentOf, writeOutput } from "../../../cli/ansible/output/writing.ts";
import { tend } from "../../support/cli.ts";
import { temporaryFolder } from "../../support/temporary.ts";

export type Project = Record<string, string>;

interface Flags {
  inventories?: string[];
  vault?: { vaultPasswordFile: string[] };
}

/** Imports `site.yml` with no cluster, and reads the output as a cluster of its nodes would. */
export async function importProject(files: Project, { inventories = [], vault }: Flags = {}) {
  const folder = temporaryFolder({ "site.yml": "- hosts: all", ...files });
  const [out, inside] = [join(folder, "out"), (path: string) => join(folder, path)];
  vi.stubEnv("TEND_KEY_FILE", inside("local.key"));
  vi.stubEnv("TEND_CONFIG", inside("none.yaml"));
  const { output, report } = await importAnsible({
    path: inside("site.yml"),
    inventories: inventories.map((path) => (path.includes(",") ? path : inside(path))),
    rolePaths: [],
    vault: { vaultPasswordFile: vault?.vaultPasswordFile.map(inside) },
  });
  writeOutput(output, out);

  const { objects } = await loadManifests([out]);
  const ofKind = (kind: string) => objects.filter((it) => it.kind === kind);
  const groups = ofKind("NodeGroup").map(
    (it) => [it.metadata.name, specOf(NodeGroup, it)] as const,
  );
  const names = groups.find(([name]) => name === "all")?.[1].nodes ?? [];
  const nodes = names.map((name) => ({ name, address: "", labels: {} }));
  const fleet = Fleet.withGroups(
    nodes,
    groups.map((it) => [...it]),
  );
  const variables = ofKind("Variable").map((it) => specOf(Variable, it));
  const named = (kind: string, name: string) =>
    ofKind(kind).find((it) => it.metadata.name === name)!;
  return {
    folder,
    text: (path: string) => contentOf(output.files.get(path)!).toString(),
    allText: [...output.files.values()].map(contentOf).join("\n"),
    findings: report.all.map(({ at, message }) => `${at?.file}:${at?.line}: ${message}`).join("\n"),
    members: (group: string) => [...fleet.groups.get(group)!],
    targetOf: (kind: string, name: string) => toPlain(named(kind, name).spec.get("target")!),
    nodesOf: (kind: string, name: string) => fleet.resolve(targetIn(named(kind, name).spec)!),
    /** Throws if two Variables that reach the node are equally strong. */
    valuesOn(node: string) {
      const ranked = variables.flatMap((spec) => {
        const rank = rankOn(fleet.named(node)!, fleet, "Variable", spec);
        return rank ? [{ ...rank, values: [...(spec.values ?? [])] }] : [];
      });
      ranked.sort((a, b) => compareRanks(a, b) || tie(node));
      return toPlain(new Map(ranked.flatMap(({ values }) => values)));
    },
    apply: (...flags: string[]) =>
      tend(["apply", "--local", "-f", out, "--state-dir", inside("state"), ...flags]),
  };
}

function tie(node: string): never {
  throw new Error(`two Variables tie on ${node}`);
}
