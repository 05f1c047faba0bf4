import { once } from "node:events";
import { mkdirSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { Problem, systemCodeOf } from "../../apis/problem.ts";

/**
 * Keeps other tend processes out of a folder, and returns the function that lets them in again.
 * The lock is a socket in Linux's abstract namespace, which the kernel frees however its holder ends.
 */
export async function lockFolder(folder: string): Promise<() => void> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { dev, ino } = statSync(folder, { bigint: true });
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(`\0tend-lock-${dev.toString()}-${ino.toString()}`), "listening");
  } catch (cause) {
    if (systemCodeOf(cause) !== "EADDRINUSE") throw cause;
    throw new Problem({
      code: "Conflict",
      message: `another tend process is using ${folder}`,
      remedy: "Wait for it to end, or stop it.",
    });
  }
  return () => server.close();
}
