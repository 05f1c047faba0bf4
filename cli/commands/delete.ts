import type { Command } from "commander";
import { referenceTo, type Reference } from "../../apis/object.ts";
import { Problem, throwIfAny } from "../../apis/problem.ts";
import { withClient } from "../connect.ts";
import { kindAndName } from "../naming.ts";
import { addCommand, endpointOption, filesOption, namespaceOption } from "../options.ts";
import type { NamespacedOptions } from "../options.ts";
import { changeData, formatChange } from "../output/changes.ts";
import { print } from "../output/data.ts";
import { showLinesFrom } from "../output/problems.ts";

type Options = NamespacedOptions & { filename?: string[] };

export function register(program: Command): void {
  const description = "Delete objects, all or none. What a TaskBook made on its nodes stays";
  addCommand(program, "delete [kind] [name...]", description, [
    "tend delete taskbook web",
    "tend delete -f site/",
  ])
    .addOption(filesOption())
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(remove);
}

async function remove(kind: string | undefined, names: string[], options: Options): Promise<void> {
  const { filename, namespace } = options;
  const named = kind === undefined ? [] : namedIn(kind, names, namespace ?? "");
  if (filename ? kind !== undefined : named.length === 0) {
    const remedy = 'Give a kind and names, as in "tend delete taskbook web", or else -f.';
    throw new Problem({ code: "Usage", message: "it is not clear what to delete", remedy });
  }

  const references = filename ? await definedIn(filename, namespace) : named;
  const changes = await withClient(options, (client) => client.delete(references));
  const data = { objects: changes.map(changeData) };
  await print(options.output, data, () => changes.map((change) => formatChange(change)));
}

function namedIn(first: string, rest: string[], namespace: string): Reference[] {
  const pairs = first.includes("/")
    ? [first, ...rest].map((word) => kindAndName(word, undefined))
    : rest.map((name) => kindAndName(first, name));
  return pairs.map(([kind, name = ""]) => ({ kind, namespace, name }));
}

async function definedIn(paths: string[], namespace: string | undefined): Promise<Reference[]> {
  const { loadManifests } = await import("../../apis/manifests/load.ts");
  const { objects, problems, texts } = await loadManifests(paths, namespace);
  showLinesFrom((file) => texts.get(file));
  throwIfAny(problems);
  // A Node's manifest gives it labels. Deleting that must not throw the node out of the cluster.
  return objects.filter(({ kind }) => kind !== "Node").map(referenceTo);
}
