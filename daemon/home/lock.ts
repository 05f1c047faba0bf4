import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readdirSync, rmSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { Problem, systemCodeOf } from "../../apis/problem.ts";

const PREFIX = ".lock-";

/**
 * Keeps other tend processes out of a folder, and returns the function that lets them in again.
 * Each listens on a socket of its own there, then looks for another that is listening. The kernel
 * stops a socket listening however its holder ends, so no lock is ever left behind.
 */
export async function lockFolder(folder: string): Promise<() => void> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // A socket's path may be only about 100 bytes long.
  const descriptor = openSync(folder, "r");
  const shortPath = `/proc/self/fd/${descriptor}`;
  const own = PREFIX + randomBytes(8).toString("hex");
  const server = createServer((socket) => socket.destroy()).unref();
  const unlock = (): void => void server.close(() => closeSync(descriptor));
  try {
    await once(server.listen(`${shortPath}/${own}`), "listening");
  } catch (cause) {
    const message = `cannot write to ${folder} (${systemCodeOf(cause) ?? "unknown"})`;
    const remedy = "Run tend as that folder's owner, or name another folder.";
    throw new Problem({ code: "Environment", message, remedy, cause });
  }

  for (const name of readdirSync(folder)) {
    if (!name.startsWith(PREFIX) || name === own) continue;
    if (await isListening(`${shortPath}/${name}`)) {
      unlock();
      const message = `another tend process is using ${folder}`;
      throw new Problem({ code: "Conflict", message, remedy: "Wait for it to end, or stop it." });
    }
    rmSync(`${shortPath}/${name}`, { force: true });
    // While the last thing that Node looked at is a socket, its loader stops following links.
    statSync("/");
  }
  return unlock;
}

/** Only looks, so that it keeps no daemon from starting. */
export async function isInUse(folder: string): Promise<boolean> {
  const descriptor = openSync(folder, "r");
  const locks = readdirSync(folder).filter((name) => name.startsWith(PREFIX));
  const answers = await Promise.all(
    locks.map((name) => isListening(`/proc/self/fd/${descriptor}/${name}`)),
  );
  closeSync(descriptor);
  return answers.includes(true);
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    return !["ECONNREFUSED", "ENOENT"].includes(systemCodeOf(error) ?? "");
  } finally {
    socket.destroy();
  }
}
