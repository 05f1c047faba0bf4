import { Repository } from "../../apis/kinds/repository.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { referenceTo } from "../../apis/object.ts";
import { messageOf } from "../../apis/problem.ts";
import { isPassing } from "../git/includers.ts";
import { keyOf, repositoryId, repositoryStatus } from "../git/inventory.ts";
import { Memory } from "../git/memory.ts";
import { lastAsked } from "../git/requests.ts";
import { Sync } from "../git/sync.ts";
import { HOLD } from "../runs/hold.ts";
import type { Cache } from "../state/cache.ts";
import { objectId, referenceOf, type ObjectRecord } from "../state/records.ts";
import { groupOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

const MOST_AT_ONCE = 16;
const TURN_WAIT_MS = 100;
/** After a sync that lost a race, or the store. */
const RETRY_MS = 200;
/** After one that ended in trouble, if that is sooner than its next poll. */
const RECHECK_MS = 30_000;

interface Poller {
  uuid: string;
  memory: Memory;
  /** What the last sync started from. */
  setup?: string;
  asked?: number;
  dueAt: number;
  underWay?: AbortController;
}

/** Syncs each Repository when it is due, beside the others. Keys are `namespace/name`. */
export function repositoriesController(leadership: Leadership): Controller {
  const { state, term, peer } = leadership;
  const { cache } = state;
  const pollers = new Map<string, Poller>();
  const keys = (): string[] =>
    cache.objects.rows(`${Repository.name}/`).map(({ id }) => keyOf(referenceOf(id)));
  let running = 0;
  let wake: (key: string) => void = () => undefined;

  async function sync(key: string, poller: Poller, repository: ObjectRecord): Promise<void> {
    const { every } = specIn(Repository, repository);
    poller.underWay = new AbortController();
    running += 1;
    let waitMs: number;
    try {
      await new Sync(leadership, repository, poller.memory, poller.underWay.signal).run();
      const isWell = repositoryStatus(cache, key)?.conditions[0]?.status === "True";
      waitMs = isWell ? every : Math.min(every, RECHECK_MS);
    } catch (error) {
      const level = isPassing(error) ? "debug" : "error";
      peer.log[level]({ repository: key, reason: messageOf(error) }, "will try again");
      waitMs = isPassing(error) ? RETRY_MS : RECHECK_MS;
    }
    running -= 1;
    poller.underWay = undefined;
    poller.dueAt = performance.now() + waitMs;
    wake(key);
  }

  return {
    name: "repositories",
    keys,
    watch: (enqueue) => {
      wake = enqueue;
      const stopAll = (): void => pollers.forEach(({ underWay }) => underWay?.abort());
      term.signal.addEventListener("abort", stopAll);
      const onChange = (id: string): void => {
        if (id.startsWith(`${Repository.name}/`)) enqueue(keyOf(referenceOf(id)));
        if (id.startsWith(`${Secret.name}/`)) for (const key of pollers.keys()) enqueue(key);
      };
      return [
        cache.objects.subscribe(onChange),
        cache.pauses.subscribe((id) => id === HOLD && keys().forEach(enqueue)),
        cache.syncs.subscribe((id) => enqueue(groupOf(id))),
      ];
    },
    reconcile: (key) => Promise.resolve(poll(key)),
  };

  function poll(key: string): number | undefined {
    const repository = cache.objects.get(repositoryId(key));
    const setup = repository && setupOf(cache, repository);
    const known = pollers.get(key);
    if (known?.underWay) {
      // A fetch from a mistyped URL must not hold up the corrected one.
      if (known.setup !== setup) known.underWay.abort();
      return undefined;
    }
    if (!repository) return void pollers.delete(key);

    const { uuid } = repository.metadata;
    const poller = known?.uuid === uuid ? known : { uuid, memory: new Memory(), dueAt: 0 };
    pollers.set(key, poller);
    const asked = lastAsked(cache, key);
    const waitMs = poller.dueAt - performance.now();
    if (waitMs > 0 && poller.setup === setup && poller.asked === asked) return waitMs;
    if (running >= MOST_AT_ONCE) return TURN_WAIT_MS;
    void sync(key, Object.assign(poller, { setup, asked }), repository);
    return undefined;
  }
}

/** Changes when the Repository does, or its Secret, or the pause after a restore. */
function setupOf({ objects, pauses }: Cache, repository: ObjectRecord): string {
  const reference = referenceTo(repository);
  const secret = {
    ...reference,
    kind: Secret.name,
    name: specIn(Repository, repository).secret ?? "",
  };
  const rows = [objects.row(objectId(reference)), objects.row(objectId(secret)), pauses.row(HOLD)];
  return rows.map((row) => row?.modRevision).join();
}
