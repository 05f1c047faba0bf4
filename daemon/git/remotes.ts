import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { digestOf } from "../../apis/digest.ts";
import { Repository, type RepositorySpec } from "../../apis/kinds/repository.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { referenceTo, type Reference, type TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { CREDENTIAL_KEYS, type Credentials } from "./access.ts";
import { Includes } from "./includes.ts";
import { Mirror } from "./mirror.ts";
import { Reader } from "./reader.ts";
import { Remote } from "./remote.ts";
import { Sources, type Opener } from "./sources.ts";

/** Part of each mirror's name, so that one of another layout is dropped and not misread. */
const MIRROR_FORMAT = 1;
const SWEEP_EVERY_MS = 600_000;
/** A key may expire, so a signature is checked again after this long. */
const SIGNATURES_KEPT = { max: 1000, ttl: 3_600_000 };

/** A control peer's way to git: a mirror for each Repository, and the thread that reads them. */
export class Remotes implements Opener {
  readonly reader = new Reader();
  private readonly folder: string;
  private readonly state: State;
  private readonly secrets: SecretStore;
  private readonly stopping: AbortSignal;
  private readonly mirrors = new Map<string, Mirror>();
  private readonly signed = new LRUCache<string, true>(SIGNATURES_KEPT);
  /** The mirrors that have been opened since the last sweep. */
  private used = new Set<string>();

  constructor(folder: string, state: State, secrets: SecretStore, stopping: AbortSignal) {
    this.folder = folder;
    this.state = state;
    this.secrets = secrets;
    this.stopping = stopping;
    setInterval(() => void this.sweep().catch(() => undefined), SWEEP_EVERY_MS).unref();
  }

  of(repository: ObjectRecord, signal?: AbortSignal): Remote {
    return this.open(referenceTo(repository), specIn(Repository, repository), { signal });
  }

  open(
    reference: Reference,
    spec: RepositorySpec,
    { signal, secret: given }: { signal?: AbortSignal; secret?: TendObject },
  ): Remote {
    const name = mirrorName(reference, spec);
    const mirror = this.mirrors.get(name) ?? new Mirror(join(this.folder, name), spec.url);
    this.mirrors.set(name, mirror);
    this.used.add(name);
    const { secret } = spec;
    return new Remote({
      name: reference.name,
      spec,
      mirror,
      credentials: async () =>
        secret === undefined
          ? new Map()
          : usable(secret, await this.valuesOf(reference.namespace, secret, given)),
      signed: this.signed,
      signal: signal ?? this.stopping,
    });
  }

  includes(signal?: AbortSignal): Includes {
    return new Includes(this.state, this.reader, new Sources(this.state, this, signal));
  }

  private async valuesOf(
    namespace: string,
    name: string,
    given?: TendObject,
  ): Promise<Credentials> {
    if (!given) return this.secrets.valuesOf(namespace, name);
    const { record } = await this.secrets.editOf(
      given,
      this.state.world.find(Secret, namespace, name),
    );
    return this.secrets.open(namespace, name, record.body);
  }

  /** Drops the mirrors of Repositories that are gone, or have another URL now. */
  private async sweep(): Promise<void> {
    const { cache } = this.state;
    if (!cache.isLoaded) return;
    const names = await readdir(this.folder).catch(() => []);
    const stored = cache.objects.rows(`${Repository.name}/`).map(({ value }) => value);
    const live = stored.map((it) => mirrorName(referenceTo(it), specIn(Repository, it)));
    const stale = names.filter((name) => !live.includes(name) && !this.used.has(name));
    this.used = new Set();
    if (stale.length > 0) this.reader.forget();
    for (const name of stale) this.mirrors.delete(name);
    await Promise.all(
      stale.map((it) => rm(join(this.folder, it), { recursive: true, force: true })),
    );
  }
}

/** No two Repositories share one, since one's credentials must not serve another. */
function mirrorName({ namespace, name }: Reference, { url }: RepositorySpec): string {
  return `${name}-${digestOf(JSON.stringify([MIRROR_FORMAT, namespace, name, url])).slice(0, 16)}`;
}

function usable(secret: string, values: Credentials): Credentials {
  if (CREDENTIAL_KEYS.some((key) => values.has(key))) return values;
  throw new Problem({
    code: "InvalidValue",
    message: `Secret "${secret}" has no key that git could use`,
    remedy: `Give it some of ${CREDENTIAL_KEYS.join(", ")}.`,
  });
}
