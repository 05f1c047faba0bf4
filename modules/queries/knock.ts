import { once } from "node:events";
import { isIP, Socket } from "node:net";
import { messageOf, Problem } from "../../apis/problem.ts";
import { matching, type Schema } from "../../apis/schema/fields.ts";
import { TimeLimit } from "../../engine/module/index.ts";
import { cleaned } from "./content.ts";

/** A knock is given the least time even at the deadline, or every port would seem closed then. */
const [LEAST_MS, MOST_MS] = [1000, 5000];
const MOST_CHARACTERS = 64 * 1024;

interface Door {
  host: string;
  port: number;
  /** Whether to stop listening, given all that has been sent. */
  isEnough(text: string): boolean;
}

/** A name that cannot be looked up says nothing of the port, so it does not count as closed. */
export type Answer = { text: string } | { isClosed: boolean; reason: string };

export function hostName(): Schema<string> {
  return matching(/^[\w.:%-]+$/, "a host's name or address", "Leave out brackets and the port.");
}

/** Connects to a TCP port once, and sends nothing. */
export async function knock(door: Door, limit: number, signal: AbortSignal): Promise<Answer> {
  const now = performance.now();
  const deadline = Math.min(Math.max(limit, now + LEAST_MS), now + MOST_MS);
  const patience = new TimeLimit({ deadline, signal });
  const socket = new Socket().setEncoding("utf8");
  let isFound = isIP(door.host) !== 0;
  let text: string | undefined;
  socket.on("lookup", (error: Error | null) => (isFound ||= !error));
  void patience.reached.then(() => socket.destroy(new Error("no answer")));
  try {
    await once(socket.connect(door.port, door.host), "connect");
    text = "";
    if (door.isEnough(text)) return { text };
    for await (const more of socket as AsyncIterable<string>) {
      text = cleaned(text + more);
      if (text.length >= MOST_CHARACTERS || door.isEnough(text)) break;
    }
    return { text };
  } catch (error) {
    if (error instanceof Problem) throw error;
    if (text !== undefined) return { text };
    const reason = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    return { isClosed: isFound && !signal.aborted, reason };
  } finally {
    socket.destroy();
    patience.lift();
  }
}
