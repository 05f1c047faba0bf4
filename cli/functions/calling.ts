import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { FIRST_BAD_STATUS } from "../../apis/http-status.ts";
import { MiB } from "../../apis/limits.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { withClient } from "../connect.ts";
import { EXIT } from "../exit.ts";
import type { NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { outputLines } from "../output/log-text.ts";
import { asArguments } from "../output/restraints.ts";
import { harmless, isLive, oneLine, say, warn } from "../output/terminal.ts";
import { showServiceLogs } from "../services/logs.ts";

export interface InvokeOptions extends NamespacedOptions {
  method?: string;
  path?: string;
  header?: string[];
  data?: string;
  include?: boolean;
}

export interface LogsOptions extends NamespacedOptions {
  follow?: boolean;
  nodes?: string[];
  build?: boolean;
}

export async function invoke(name: string, options: InvokeOptions): Promise<void> {
  const { namespace, path, data, output } = options;
  const request = {
    path,
    method: options.method?.toUpperCase() ?? (data === undefined ? "GET" : "POST"),
    headers: Object.fromEntries((options.header ?? []).map(splitHeader)),
    body: data?.startsWith("@") ? await readBody(data.slice(1)) : Buffer.from(data ?? ""),
  };
  const { status, headers, isCut, ...answer } = await withClient(options, (client) =>
    client.functions.invoke({ namespace, name }, request),
  );
  const body = Buffer.from(answer.body);
  if (output === "text") {
    const fields = Object.entries(headers).flatMap(([field, values]) =>
      values.split("\n").map((value) => oneLine(`${field}: ${value}`)),
    );
    if (options.include) say(`${status}`, fields, "");
    if (isLive) say(harmless(body.toString()).replace(/\n$/, ""));
    else process.stdout.write(body);
  } else {
    const encoding = isUtf8(body) ? "utf8" : "base64";
    await print(output, { status, headers, body: body.toString(encoding), encoding, isCut });
  }
  if (isCut) warn("the answer was longer than 1 MiB, or broke off");
  if (status >= FIRST_BAD_STATUS)
    warn(
      `it answered ${status}; see "tend function logs ${asArguments({ namespace: namespace ?? "", name })}"`,
    );
  if (isCut || status >= FIRST_BAD_STATUS) process.exitCode = EXIT.failed;
}

export function showLogs(name: string, options: LogsOptions): Promise<void> {
  return withClient(options, async (client) => {
    const fn = { namespace: options.namespace, name };
    await client.get({ ...fn, kind: "Function" });
    if (!options.build) return showServiceLogs(client, name, options);
    const text = await client.functions.readBuildLog(fn);
    await print(options.output, { text }, () => outputLines(text));
  });
}

function splitHeader(header: string): [string, string] {
  const [, name, value] = /^([^:]+):(.*)$/s.exec(header) ?? [];
  if (name !== undefined && value !== undefined) return [name.toLowerCase(), value.trim()];
  const remedy = "Write it like 'content-type: application/json'.";
  throw new Problem({ code: "Usage", message: `"${header}" is not a header`, remedy });
}

/** One byte more than may be sent is enough for the cluster to refuse it. */
async function readBody(file: string): Promise<Buffer> {
  try {
    return await buffer(
      file === "-"
        ? createReadStream("", { fd: 0, end: MiB })
        : createReadStream(file, { end: MiB }),
    );
  } catch (cause) {
    const message = `cannot read ${file}: ${messageOf(cause)}`;
    throw new Problem({ code: "MissingFile", message, remedy: "Check the path.", cause });
  }
}
