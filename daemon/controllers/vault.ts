import { Secret, type VaultSource } from "../../apis/kinds/secret.ts";
import { referenceTo } from "../../apis/object.ts";
import { messageOf } from "../../apis/problem.ts";
import { putObject } from "../objects/edits.ts";
import { raiseEvent, type EventSpec } from "../objects/events.ts";
import { changesBetween, ValueMaker, valuesIn, withValues } from "../secrets/values.ts";
import { withVaultValues } from "../secrets/vault/merging.ts";
import { objectId, referenceOf, type ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

const MOST_AT_ONCE = 32;
const WAIT_FOR_TURN_MS = 250;
const RETRY_AFTER_MS = 5000;

/** Reads each Secret from Vault again when it is due, beside the others. Keys are ids. */
export function vaultController(leadership: Leadership): Controller {
  const { state, peer } = leadership;
  const { cache } = state;
  /** When each is next read, unless its source or credentials are no longer those. */
  const schedule = new Map<string, { dueAt: number; basis: string }>();
  const underWay = new Set<string>();
  let enqueue: (id: string) => void = () => undefined;

  const sourceOf = (id: string): VaultSource | undefined => {
    const secret = cache.objects.get(id);
    return secret && specIn(Secret, secret).vault;
  };
  const keys = (): string[] =>
    cache.objects.rows(`${Secret.name}/`).flatMap(({ id }) => (sourceOf(id) ? [id] : []));

  return {
    name: "vault",
    keys,
    watch: (given) => {
      enqueue = given;
      return [cache.head.subscribe(() => [...keys(), ...schedule.keys()].forEach(enqueue))];
    },
    reconcile: (id) => Promise.resolve(startIfDue(id)),
  };

  function startIfDue(id: string): number | undefined {
    const [secret, source] = [cache.objects.get(id), sourceOf(id)];
    if (!secret || !source) schedule.delete(id);
    if (!secret || !source || underWay.has(id)) return undefined;

    const credentials = cache.objects.row(objectId({ ...referenceOf(id), name: source.secret }));
    const isFailing = secret.body.encrypted?.problem !== undefined;
    const basis = JSON.stringify([source, credentials?.modRevision, isFailing]);
    const planned = schedule.get(id);
    const waitMs = planned?.basis === basis ? planned.dueAt - performance.now() : 0;
    if (waitMs > 0) return waitMs;
    if (underWay.size >= MOST_AT_ONCE) return WAIT_FOR_TURN_MS;

    underWay.add(id);
    void refresh(leadership, secret, source)
      .catch((error: unknown) => {
        peer.log.debug({ id, reason: messageOf(error) }, "cannot store what Vault has");
        return performance.now() + Math.min(source.every, RETRY_AFTER_MS);
      })
      .then((dueAt) => {
        schedule.set(id, { dueAt, basis });
        underWay.delete(id);
        enqueue(id);
      });
    return undefined;
  }
}

/** Returns when it is next due. It goes through a change set, as all that runs can read does. */
async function refresh(
  { state, peer, term }: Leadership,
  secret: ObjectRecord,
  source: VaultSource,
): Promise<number> {
  const { namespace, name } = referenceTo(secret);
  const reading = await peer.secrets.readVault({ namespace, name, source });
  const maker = new ValueMaker(await peer.secrets.keys(), { namespace, name }, secret);
  const own = valuesIn(secret.body).filter(({ origin }) => origin !== "vault");
  const { values, problem } = withVaultValues(own, maker, reading, secret);
  const record = withValues(secret, values, problem);
  if (JSON.stringify(record.body.encrypted) !== JSON.stringify(secret.body.encrypted)) {
    const { isStored } = await peer.writer.write("", async (world) => {
      // An apply may have stored a later reading meanwhile.
      const isStored = world.find(Secret, namespace, name) === secret;
      const events = newsOf(secret, record).map((spec) => raiseEvent(state.cache, namespace, spec));
      const operations = isStored ? [await putObject(state, record), ...events] : [];
      return { guards: [term.fence], operations, answer: { isStored } };
    });
    if (!isStored) return 0;
  }
  const next = "problem" in reading ? performance.now() + RETRY_AFTER_MS : reading.dueAt;
  return Math.min(next, performance.now() + source.every);
}

function newsOf(before: ObjectRecord, after: ObjectRecord): EventSpec[] {
  const { name } = after.metadata;
  const [was, is] = [before, after].map(({ body }) => body.encrypted?.problem);
  const keys = changesBetween(valuesIn(before.body), valuesIn(after.body)).map(({ key }) => key);
  const data = { secret: name };
  const news: EventSpec[] = [];
  if (is && !was) news.push({ type: "secret/unavailable", summary: is.message, data });
  if (was && !is) {
    news.push({ type: "secret/recovered", summary: `Secret "${name}" has been loaded`, data });
  }
  if (keys.length > 0) {
    const summary = `Secret "${name}" has changed in Vault`;
    news.push({ type: "secret/changed", summary, data: { ...data, keys } });
  }
  return news;
}
