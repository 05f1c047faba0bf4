// Has a Beacon's looks made in the engine's threads, and gives up on those that hang.
import { LRUCache } from "lru-cache";
import { MiB } from "../../../apis/limits.ts";
import type { Plea, Reply } from "../../../apis/pleas.ts";
import { asProblem, Problem } from "../../../apis/problem.ts";
import { formatDuration } from "../../../apis/schema/units.ts";
import type { Sighting } from "../../../engine/beacons/findings.ts";
import type { ProbeRequest } from "../engine-messages.ts";
import type { FetchFacts } from "../engine-thread.ts";
import type { ThreadPool } from "../thread-pool.ts";

/** The engine ends a check at its time limit itself, unless its thread is stuck in the kernel. */
const STUCK_AFTER_MS = 3000;
const FRESH_FOR_MS = 60_000;

export interface ExaminerParts {
  pool: ThreadPool;
  fetchFacts: FetchFacts;
  ask(plea: Plea): Promise<Reply>;
}

type Asking = () => Promise<string>;

export class Examiner {
  private readonly parts: ExaminerParts;
  /** The Beacons whose last look has yet to come back. None gets a second thread to hang. */
  private readonly stuck = new Set<string>();
  /** What the cluster last answered serves at once, and for as long as it gives no other answer. */
  private readonly answers = new LRUCache<string, string, Asking>({
    maxSize: 16 * MiB,
    sizeCalculation: (answer) => answer.length + 1,
    ttl: FRESH_FOR_MS,
    allowStale: true,
    noDeleteOnFetchRejection: true,
    noDeleteOnStaleGet: true,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => context(),
  });

  constructor(parts: ExaminerParts) {
    this.parts = parts;
  }

  /** `onStart` is told when a thread has been found, and the check itself begins. */
  look(
    id: string,
    request: ProbeRequest,
    cancel: AbortSignal,
    onStart?: () => void,
  ): Promise<Sighting | "stuck"> {
    if (this.stuck.has(id)) return Promise.resolve("stuck");
    return new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const giveUp = (): void => {
        this.stuck.add(id);
        resolve("stuck");
      };
      const onProgress = (): void => {
        onStart?.();
        timer = setTimeout(giveUp, Math.min(request.timeoutMs + STUCK_AFTER_MS, 2 ** 31 - 1));
      };
      const services = { fetchFacts: this.fetchFacts, ask: this.ask, onProgress, cancel };
      void this.parts.pool.use(async (thread) => {
        resolve(await thread.probe(request, services).catch(brokenBy));
        clearTimeout(timer);
        await thread.ended;
        this.stuck.delete(id);
      });
    });
  }

  /** Whatever the Beacons read may have changed. */
  forget(): void {
    this.answers.clear();
  }

  private readonly fetchFacts: FetchFacts = (node, name) =>
    this.answers.forceFetch(JSON.stringify([node, name]), {
      context: () => this.parts.fetchFacts(node, name),
    });

  private readonly ask = async (plea: Plea): Promise<Reply> => {
    const context: Asking = async () => {
      const reply = await this.parts.ask(plea);
      if ("answer" in reply) return JSON.stringify(reply);
      const message = `it is waiting for ${reply.waitingFor}`;
      throw new Problem({ code: "Unreachable", message, remedy: reply.remedy });
    };
    return JSON.parse(await this.answers.forceFetch(JSON.stringify(plea), { context })) as Reply;
  };
}

export function stuckSighting(isWatch: boolean, timeoutMs: number): Sighting {
  const message = `it has not come back within ${formatDuration(timeoutMs)}, and cannot be ended`;
  const remedy = "Look for a mount that hangs.";
  return isWatch
    ? { kind: "broken", problem: { code: "Timeout", message, remedy } }
    : { kind: "checked", reason: message };
}

function brokenBy(error: unknown): Sighting {
  return { kind: "broken", problem: asProblem(error).toData() };
}
