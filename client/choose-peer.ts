import type { ClientCredentials } from "../apis/identity.ts";
import { messageOf, Problem } from "../apis/problem.ts";
import { Notifier } from "../apis/waiting.ts";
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
export async function choosePeer(
  endpoints: readonly string[],
  credentials: ClientCredentials,
  signal: AbortSignal,
  pace = 1,
): Promise<Choice> {
  const channels: Channel[] = [];
  const answers: Choice[] = [];
  const failures: string[] = [];
  const heard = new Notifier();
  const race = new AbortController();
  const best = (): Choice | undefined => answers.find(({ hasQuorum }) => hasQuorum) ?? answers[0];
  const isDecided = (): boolean =>
    best()?.hasQuorum === true || answers.length + failures.length === channels.length;

  for (const endpoint of endpoints) {
    if (best()?.hasQuorum || signal.aborted) break;
    const channel = new Channel(endpoint, credentials, pace);
    channels.push(channel);
    void channel
      .probe(PROBE_TIMEOUT_MS * pace, race.signal)
      .then((probe) => answers.push({ channel, ...probe }))
      .catch((error: unknown) => failures.push(messageOf(error)))
      .finally(() => heard.notify());
    await heard.until(isDecided, HEAD_START_MS * pace, signal);
  }
  await heard.until(() => isDecided() || answers.length > 0, PROBE_TIMEOUT_MS * pace, signal);
  await heard.until(isDecided, HOPE_MS, signal);

  const choice = best();
  const reasons = failures.toSorted().join("; ") || "the client was closed";
  race.abort();
  for (const channel of channels) if (channel !== choice?.channel) channel.close();
  if (choice) return choice;
  const message = `cannot reach a control peer (${reasons})`;
  throw new Problem({ code: "Unreachable", message, remedy: CHECK_THE_PEERS });
}
