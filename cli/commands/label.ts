import { isDeepStrictEqual } from "node:util";
import type { Command } from "commander";
import { asDocument } from "../../apis/manifests/print.ts";
import { referenceTo, type TendObject } from "../../apis/object.ts";
import { hasCode } from "../../apis/problem.ts";
import { parseLabels } from "../arguments/assignments.ts";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, namespaceOption, type NamespacedOptions } from "../options.ts";
import { formatChange } from "../output/changes.ts";
import { print } from "../output/data.ts";

const TRIES = 10;

export function register(program: Command): void {
  addCommand(program, "label <kind> <name> <key=value...>", "Set labels, or remove one with KEY-", [
    "tend label node n1 role=web zone=a",
    "tend label node n1 zone-",
  ])
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(label);
}

async function label(
  kind: string,
  name: string,
  words: string[],
  options: NamespacedOptions,
): Promise<void> {
  const removals = words.filter((word) => word.endsWith("-") && !word.includes("="));
  const additions = parseLabels(words.filter((word) => !removals.includes(word)));
  const relabelled = (object: TendObject): TendObject => {
    const kept = Object.entries(object.metadata.labels).filter(
      ([key]) => !removals.includes(`${key}-`),
    );
    const labels = { ...Object.fromEntries(kept), ...additions };
    return { ...object, metadata: { ...object.metadata, labels } };
  };

  await withClient(options, async (client) => {
    for (let tries = 1; ; tries++) {
      const before = await client.get({ kind, namespace: options.namespace, name });
      try {
        const after = await client.update(relabelled(before));
        const isSame = isDeepStrictEqual(before.metadata.labels, after.metadata.labels);
        const change = {
          ...referenceTo(after),
          action: isSame ? "unchanged" : "configured",
        } as const;
        await print(options.output, asDocument(after), () => [formatChange(change)]);
        return;
      } catch (error) {
        if (!hasCode(error, "Conflict") || tries === TRIES) throw error;
      }
    }
  });
}
