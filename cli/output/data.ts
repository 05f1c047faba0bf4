import { printJson } from "../../apis/manifests/print.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import type { Format } from "../options.ts";
import { remark, say } from "./terminal.ts";

/** Prints one document for `-o json` and `-o yaml`, and otherwise the lines that `text` gives. */
export async function print(
  format: Format,
  data: unknown,
  text: () => string[] = () => [],
): Promise<void> {
  if (format === "text") {
    say(text());
    return;
  }
  if (format === "json") {
    say(printJson(fromPlain(data)));
    return;
  }
  const { printYaml } = await import("../../apis/manifests/print-yaml.ts");
  say(printYaml(fromPlain(data)).replace(/\n$/, ""));
}

/** An empty list is remarked on, and leaves standard output empty for a pipe. */
export async function printList(
  format: Format,
  noun: string,
  data: { items: readonly unknown[] },
  text: () => string[],
): Promise<void> {
  if (format === "text" && data.items.length === 0)
    remark(`No ${noun.replace(/y$/, "ie")}s found.`);
  else await print(format, data, text);
}

/** One of a stream, on a line of its own. */
export function sayItem(format: Exclude<Format, "text">, item: object): void {
  say(format === "json" ? JSON.stringify(item) : `--- ${JSON.stringify(item)}`);
}
