import type { Command } from "commander";
import { addCommand, dataFolderOption } from "../options.ts";

export function register(program: Command): void {
  const description = "Run this node, logging JSON lines, until SIGTERM or Ctrl-C";
  addCommand(program, "daemon", description, ["tend daemon", "tend daemon --data-dir /srv/tend"])
    .addOption(dataFolderOption())
    .action(daemon);
}

async function daemon({ dataDir }: { dataDir: string }): Promise<void> {
  const stop = new AbortController();
  process.once("SIGTERM", () => stop.abort()).once("SIGINT", () => stop.abort());
  const { runDaemon } = await import("../../daemon/daemon.ts");
  await runDaemon(dataDir, stop.signal);
}
