import { shortCommit } from "../../apis/git-names.ts";
import { Repository, type RepositorySpec } from "../../apis/kinds/repository.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import type { RepositoryInclude } from "../../apis/manifests/repository-includes.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { referenceTo, type Reference, type TendObject } from "../../apis/object.ts";
import { hasCode } from "../../apis/problem.ts";
import { notFound } from "../objects/admission.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { tipOf } from "./history.ts";
import { keyOf } from "./inventory.ts";
import type { Remote } from "./remote.ts";

type Source = Omit<RepositoryInclude, "path">;

export interface Opener {
  /** For one that may not be stored yet, and then perhaps with a Secret that is not either. */
  open(
    reference: Reference,
    spec: RepositorySpec,
    given: { signal?: AbortSignal; secret?: TendObject },
  ): Remote;
  of(repository: ObjectRecord, signal?: AbortSignal): Remote;
}

/** The Repositories that one apply, plan or sync includes from. Each is fetched once. */
export class Sources {
  private readonly state: State;
  private readonly remotes: Opener;
  private readonly signal: AbortSignal | undefined;
  private readonly opened = new Map<string, Remote>();
  private readonly submitted = new Map<string, TendObject>();
  /** By Repository, what stands for its own ref. */
  private readonly pins = new Map<string, string>();
  private readonly warnings = new Set<string>();

  constructor(state: State, remotes: Opener, signal?: AbortSignal) {
    this.state = state;
    this.remotes = remotes;
    this.signal = signal;
  }

  /** For reading a commit: what includes from the Repository's own ref gets that very commit. */
  pin(repository: ObjectRecord, remote: Remote, tree: string): void {
    this.opened.set(keyOf(referenceTo(repository)), remote);
    this.pins.set(keyOf(referenceTo(repository)), tree);
  }

  /** A Repository and its Secret may come in the same apply as the TaskBook that needs them. */
  expect(objects: readonly TendObject[]): void {
    for (const object of objects) {
      const isWanted = object.kind === Repository.name || object.kind === Secret.name;
      if (isWanted) this.submitted.set(objectId(referenceTo(object)), object);
    }
  }

  remote(namespace: string, name: string): Remote {
    const remote = this.opened.get(keyOf({ namespace, name })) ?? this.open(namespace, name);
    this.opened.set(keyOf({ namespace, name }), remote);
    return remote;
  }

  /** `earlier` is the commit that the stored object has, which serves while git cannot be asked. */
  async commitOf(namespace: string, source: Source, earlier?: string): Promise<string> {
    const remote = this.remote(namespace, source.repository);
    const ref = source.ref ?? remote.spec.ref;
    const pinned = this.pins.get(keyOf({ namespace, name: source.repository }));
    if (pinned !== undefined && ref === remote.spec.ref) return pinned;

    const isAtHand = async (commit: string): Promise<boolean> =>
      (await tipOf(remote.folder, commit).catch(() => undefined)) !== undefined;
    if (remote.spec.suspend && earlier !== undefined) {
      return (await isAtHand(earlier)) ? earlier : remote.commitAt(earlier);
    }
    try {
      return await remote.commitAt(ref);
    } catch (error) {
      const isOutage = hasCode(error, "Environment", "Timeout");
      if (!isOutage || earlier === undefined || !(await isAtHand(earlier))) throw error;
      this.warnings.add(
        `${source.repository}@${ref} stays at ${shortCommit(earlier)}: ${error.message}`,
      );
      return earlier;
    }
  }

  takeWarnings(): string[] {
    const warnings = [...this.warnings];
    this.warnings.clear();
    return warnings;
  }

  private open(namespace: string, name: string): Remote {
    const { world } = this.state;
    const reference = { kind: Repository.name, namespace, name };
    const given = this.submitted.get(objectId(reference));
    if (given) {
      const spec = specOf(Repository, given);
      const secret = this.submitted.get(
        objectId({ kind: Secret.name, namespace, name: spec.secret ?? "" }),
      );
      return this.remotes.open(reference, spec, { signal: this.signal, secret });
    }
    const stored = world.find(Repository, namespace, name);
    if (stored) return this.remotes.of(stored, this.signal);
    throw notFound(reference, world.list(Repository, namespace));
  }
}
