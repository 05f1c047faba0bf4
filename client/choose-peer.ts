import type { Credentials } from "../apis/identity.ts";
import { messageOf, Problem } from "../apis/problem.ts";
import { Channel, type Probe } from "./channel.ts";
import { CHECK_THE_PEERS } from "./errors.ts";

/** How long a peer has to answer before the next is asked as well. */
const HEAD_START_MS = 200;
/** How long to hope for a peer with a quorum, once one without has answered. */
const HOPE_MS = 700;
const PROBE_TIMEOUT_MS = 4000;

export interface Choice extends Probe {
  channel: Channel;
}

/**
 * Finds a control peer that answers, preferring earlier endpoints and peers with a quorum.
 * The probes overlap, so a frozen peer costs a moment instead of a timeout.
 */
export function choosePeer(
  endpoints: readonly string[],
  credentials: Credentials,
  signal: AbortSignal,
): Promise<Choice> {
  return new Promise((resolve, reject) => {
    const waiting = [...endpoints];
    const channels: Channel[] = [];
    const failures: string[] = [];
    const timers: NodeJS.Timeout[] = [];
    const race = new AbortController();
    let fallback: Choice | undefined;
    let unanswered = endpoints.length;

    const finish = (choice: Choice | undefined): void => {
      if (race.signal.aborted) return;
      race.abort();
      signal.removeEventListener("abort", settleForFallback);
      timers.forEach(clearTimeout);
      for (const channel of channels) if (channel !== choice?.channel) channel.close();
      if (choice) return resolve(choice);

      const message = `cannot reach a control peer (${failures.sort().join("; ")})`;
      reject(new Problem({ code: "Unreachable", message, remedy: CHECK_THE_PEERS }));
    };
    const settleForFallback = (): void => finish(fallback);

    const ask = async (channel: Channel): Promise<void> => {
      try {
        const choice = { channel, ...(await channel.probe(PROBE_TIMEOUT_MS, race.signal)) };
        if (choice.hasQuorum) {
          finish(choice);
          return;
        }
        if (!race.signal.aborted) timers.push(setTimeout(settleForFallback, HOPE_MS));
        fallback ??= choice;
      } catch (error) {
        failures.push(messageOf(error));
      }
      unanswered -= 1;
      if (unanswered === 0) settleForFallback();
      else askNext();
    };

    const askNext = (): void => {
      const endpoint = waiting.shift();
      if (endpoint === undefined || race.signal.aborted) return;
      const channel = new Channel(endpoint, credentials);
      channels.push(channel);
      timers.push(setTimeout(askNext, HEAD_START_MS));
      void ask(channel);
    };

    signal.addEventListener("abort", settleForFallback);
    if (signal.aborted || endpoints.length === 0) settleForFallback();
    else askNext();
  });
}
