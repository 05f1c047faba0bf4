import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { decodeText } from "../../apis/manifests/text.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { requireSummary, type ListedState, type StateLock } from "../../apis/tofu-state.ts";
import { withClient } from "../connect.ts";
import { addCommand, addGroup, endpointOption, namespaceOption } from "../options.ts";
import type { NamespacedOptions } from "../options.ts";
import { print, printList } from "../output/data.ts";
import { formatTable } from "../output/table.ts";
import { ageOf } from "../output/times.ts";

type Options = NamespacedOptions & { force?: boolean };

const STANDINGS: Record<string, string> = { lost: ", out of touch", ended: ", cut off" };

export function register(program: Command): void {
  const group = addGroup(program, "opentofu", "Look after the states of opentofu steps", [
    "tend opentofu list",
    "tend opentofu pull network > network.tfstate",
  ]);
  const add = (usage: string, description: string, example: string): Command =>
    addCommand(group, usage, description, [`tend opentofu ${example}`])
      .addOption(namespaceOption())
      .addOption(endpointOption());

  add("list", "List the states, and who has locked them", "list -n shop").action(list);
  add("pull <name>", "Print a state, secrets and all", "pull network > network.tfstate").action(
    pull,
  );
  add("push <name> <file>", "Store a state from a file, or from -", "push network network.tfstate")
    .option("--force", "also if it is no later version of the stored one")
    .action(push);
  add("unlock <name>", "Free the lock of a run that will never save", "unlock network")
    .option("--force", "also if that run is at work")
    .action(unlock);
  add("forget <name>", "Delete a state, and destroy nothing", "forget network --force")
    .option("--force", "also if it has resources, which nothing keeps track of afterwards")
    .action(forget);
}

async function list(options: Options): Promise<void> {
  const items = await withClient(options, (client) => client.tofuStates.list(options.namespace));
  await printList(options.output, "state", { items }, () =>
    formatTable(["NAME", "RESOURCES", "SERIAL", "AGE", "BY", "LOCKED BY"], items.map(rowOf)),
  );
}

function rowOf({ name, resources, serial, savedAt, savedBy, lock }: ListedState): string[] {
  const age = ageOf(savedAt || undefined);
  return [name, String(resources), String(serial), age, savedBy, lock ? holderOf(lock) : ""];
}

function holderOf({ run, node, since, standing }: StateLock): string {
  return `${run} on ${node} (${ageOf(since)}${STANDINGS[standing] ?? ""})`;
}

/** It is JSON already, and is printed byte for byte. */
async function pull(name: string, options: Options): Promise<void> {
  const { namespace } = options;
  const content = await withClient(options, (it) => it.tofuStates.pull({ namespace, name }));
  await new Promise((resolve) => process.stdout.write(content, resolve));
}

async function push(name: string, file: string, options: Options): Promise<void> {
  const { namespace, force } = options;
  const content = decodeText(contentOf(file), file);
  const { serial } = requireSummary(content);
  const changed = await withClient(options, (client) =>
    client.tofuStates.push({ namespace, name, content, force }),
  );
  await print(options.output, { name, serial, changed }, () => [
    `state ${name} ${changed ? "stored" : "unchanged"}, at serial ${serial}`,
  ]);
}

function contentOf(file: string): Buffer {
  try {
    return readFileSync(file === "-" ? 0 : file);
  } catch (cause) {
    const message = `cannot read ${file}: ${messageOf(cause)}`;
    throw new Problem({ code: "MissingFile", message, remedy: "Check the path.", cause });
  }
}

async function unlock(name: string, options: Options): Promise<void> {
  const { namespace, force } = options;
  const freed = await withClient(options, async ({ tofuStates }) => {
    const lock = (await tofuStates.list(namespace)).find((it) => it.name === name)?.lock;
    if (lock?.standing === "working" && !force) {
      throw new Problem({
        code: "Refused",
        message: `${holderOf(lock)} is at work on the state "${name}"`,
        remedy: `"tend cancel ${lock.run}" has it save and unlock. Or add --force.`,
      });
    }
    // Only the lock that was seen, and none that has been taken since.
    return tofuStates.unlock({ namespace, name, since: lock?.since ?? "never" });
  });
  await print(options.output, { name, freed: freed ?? null }, () => [
    freed ? `state ${name} freed from ${holderOf(freed)}` : `state ${name} was not locked`,
  ]);
}

async function forget(name: string, options: Options): Promise<void> {
  const { namespace, force } = options;
  await withClient(options, async ({ tofuStates }) => {
    const state = (await tofuStates.list(namespace)).find((it) => it.name === name);
    if (state && state.resources > 0 && !force) {
      throw new Problem({
        code: "Refused",
        message: `the state "${name}" has resources, which nothing would keep track of`,
        remedy: 'Destroy them with "state: absent", or pull a copy and add --force.',
      });
    }
    await tofuStates.forget({ namespace, name });
  });
  await print(options.output, { name }, () => [`state ${name} forgotten`]);
}
