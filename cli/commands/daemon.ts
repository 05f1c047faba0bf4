import type { Command } from "commander";
import { addCommand, dataFolderOption } from "../options.ts";

/** All that matters is closed by then. A thread stuck in a system call must not keep the process. */
const LINGER_MS = 1000;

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
  try {
    await runDaemon(dataDir, stop.signal);
  } finally {
    setTimeout(() => process.exit(), LINGER_MS).unref();
  }
}
