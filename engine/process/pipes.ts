// Node cannot make a pipe, so mkfifo does. Starting it costs as much as starting the command, so
// it makes several at once, which are opened and unlinked straight away.
import { execFileSync } from "node:child_process";
import { accessSync, constants, mkdtempSync, openSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const TOOL_ENVIRONMENT = { PATH: `/usr/bin:/bin:${process.env["PATH"] ?? ""}` };
const TOOL_TIMEOUT_MS = 30_000;
const PIPES_AT_ONCE = 16;

/** Two descriptors, which whoever takes it closes. Reading never blocks. */
export interface Pipe {
  reader: number;
  writer: number;
}

const spares: Pipe[] = [];

export function takePipe(): Pipe {
  for (;;) {
    const pipe = spares.pop();
    if (pipe) return pipe;
    inScratchFolder(makeSpares);
  }
}

/** A file that stands for a pipe, whose writer does not die of SIGPIPE when its reader has gone. */
export function makeSpool(): Pipe {
  return inScratchFolder((folder) => {
    const writer = openSync(join(folder, "spool"), "a");
    return { reader: openSync(join(folder, "spool"), "r+"), writer };
  });
}

function makeSpares(folder: string): void {
  const paths = Array.from({ length: PIPES_AT_ONCE }, (_, index) => join(folder, `${index}`));
  // The folder is private. The mode lets a command of another user open its own streams again.
  const options = { env: TOOL_ENVIRONMENT, timeout: TOOL_TIMEOUT_MS };
  execFileSync("mkfifo", ["-m", "622", ...paths], options);
  for (const path of paths) {
    const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    spares.push({ reader, writer: openSync(path, "w") });
  }
}

export function inScratchFolder<Result>(use: (folder: string) => Result): Result {
  const folder = mkdtempSync(join(scratchBase(), "tend-"));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true });
    // While the last thing that Node looked at is a pipe, its loader stops following links.
    statSync("/");
  }
}

/** Memory where there is such a folder, so that commands still run when the disk is full. */
function scratchBase(): string {
  try {
    accessSync("/dev/shm", constants.W_OK);
    return "/dev/shm";
  } catch {
    return tmpdir();
  }
}
