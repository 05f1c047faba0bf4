import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
/** So that it calls nobody but the cluster. */
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
];

export function launchChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.TEND_CHROMIUM ?? candidates.find((it) => existsSync(it));
  if (!executablePath) throw new Error("Install chromium, or name one in TEND_CHROMIUM.");
  return chromium.launch({ executablePath, args: FLAGS });
}
