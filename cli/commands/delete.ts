import type { Command } from "commander";
import { DEFAULT_NAMESPACE, referenceTo, type Reference } from "../../apis/object.ts";
import { Problem, throwIfAny } from "../../apis/problem.ts";
import { kindAndName } from "../arguments/naming.ts";
import { withClient } from "../connect.ts";
import { addCommand, filesOption, namespaceOption, withLocalOptions } from "../options.ts";
import type { LocalOptions, NamespacedOptions } from "../options.ts";
import { changeData, formatChange } from "../output/changes.ts";
import { print } from "../output/data.ts";
import { showLinesFrom } from "../output/problems.ts";
import { warn } from "../output/terminal.ts";

type Options = NamespacedOptions & LocalOptions & { filename?: string[] };

export function register(program: Command): void {
  const description =
    "Delete objects, all or none. What a TaskBook made stays, unless it says prune: all";
  const command = addCommand(program, "delete [kind] [name...]", description, [
    "tend delete taskbook web",
    "tend delete -f site/",
    "tend delete taskbook web --local",
  ]);
  withLocalOptions(command).addOption(filesOption()).addOption(namespaceOption()).action(remove);
}

export async function remove(
  kind: string | undefined,
  names: string[],
  options: Options,
): Promise<void> {
  const { filename, namespace } = options;
  const named = kind === undefined ? [] : namedIn(kind, names, namespace ?? "");
  if (filename ? kind !== undefined : named.length === 0) {
    const remedy = 'Give a kind and names, as in "tend delete taskbook web", or else -f.';
    throw new Problem({ code: "Usage", message: "it is not clear what to delete", remedy });
  }

  const references = filename ? await definedIn(filename, namespace) : named;
  if (options.local) {
    const { deleteLocally } = await import("../local/errands.ts");
    return deleteLocally(taskBooksAmong(references), options);
  }
  const changes = await withClient(options, (client) => client.delete(references, warn));
  const data = { objects: changes.map(changeData) };
  await print(options.output, data, () => changes.map((change) => formatChange(change)));
}

function taskBooksAmong(references: Reference[]): Reference[] {
  const taskBooks = references.filter(({ kind }) => /^taskbooks?$/i.test(kind));
  if (taskBooks.length > 0) {
    return taskBooks.map((it) => ({ ...it, namespace: it.namespace || DEFAULT_NAMESPACE }));
  }
  const message = "with --local, only a TaskBook leaves anything to delete";
  throw new Problem({ code: "Usage", message, remedy: "Name one, or leave out --local." });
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
