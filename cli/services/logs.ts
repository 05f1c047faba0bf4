import { once } from "node:events";
import { pause } from "../../apis/waiting.ts";
import type { Client } from "../../client/client.ts";
import type { InstanceOutput } from "../../client/services.ts";
import { EXIT } from "../exit.ts";
import type { NamespacedOptions } from "../options.ts";
import { print, sayItem } from "../output/data.ts";
import { outputLines } from "../output/log-text.ts";
import { colors, oneLine, outputClosed, say, warn } from "../output/terminal.ts";

const FOLLOW_EVERY_MS = 500;

interface Options extends NamespacedOptions {
  follow?: boolean;
  nodes?: string[];
}

/** Shows the end of what each of a Service's instances has printed. */
export async function showServiceLogs(
  client: Client,
  name: string,
  options: Options,
): Promise<void> {
  const { namespace, nodes, follow, output } = options;
  let cursors: Record<string, string> = {};
  let warnedOf = new Set<string>();
  do {
    const { outputs, problems } = await client.services.readOutput(
      { namespace, name },
      { nodes, cursors },
    );
    const silent = new Set(Object.keys(problems));
    // A node that is silent for now must go on from where it was.
    const reached = Object.fromEntries(outputs.map(({ instance, cursor }) => [instance, cursor]));
    cursors = silent.size > 0 ? { ...cursors, ...reached } : reached;
    const printed = outputs.filter(({ text }) => text !== "");
    if (output !== "text" && !follow) {
      const failures = Object.entries(problems).map(([node, message]) => ({ node, message }));
      await print(output, { items: printed.map(itemOf), problems: failures });
    } else {
      for (const [node, message] of Object.entries(problems)) {
        if (!warnedOf.has(node)) warn(`cannot read the output on ${node}: ${message}`);
      }
      for (const each of printed) {
        if (output === "text") say(linesOf(each));
        else sayItem(output, itemOf(each));
      }
    }
    warnedOf = silent;
    if (process.stdout.writableNeedDrain)
      await once(process.stdout, "drain").catch(() => undefined);
    if (follow) await pause(FOLLOW_EVERY_MS, outputClosed);
  } while (follow && !outputClosed.aborted);
  if (warnedOf.size > 0) process.exitCode = EXIT.failed;
}

function itemOf({ node, number, version, text }: InstanceOutput): object {
  return { node, number, version, text };
}

function linesOf({ node, number, version, text }: InstanceOutput): string[] {
  const prefix = `${colors.bold(node)} ${oneLine(`${version}#${number}`)} ${colors.dim("|")}`;
  return outputLines(text).map((line) => `${prefix} ${line}`);
}
