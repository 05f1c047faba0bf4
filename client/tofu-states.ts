import { TofuStates } from "../apis/generated/tend/v1alpha/opentofu_pb.ts";
import type { ListedState, StateLock } from "../apis/tofu-state.ts";
import type { Connection } from "./connection.ts";

interface Named {
  namespace?: string;
  name: string;
}

/** What `tend opentofu` asks of a cluster. */
export class TofuStateCalls {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  async list(namespace?: string): Promise<ListedState[]> {
    const { items } = await this.connection.call(TofuStates.method.list, { namespace });
    return items.map(({ name, serial, lineage, resources, savedAt, savedBy, lock }) => ({
      name,
      serial,
      lineage,
      resources,
      savedAt,
      savedBy,
      lock: lock && lockFrom(lock),
    }));
  }

  /** Its text, with all the secrets that are in it. */
  async pull(state: Named): Promise<string> {
    return (await this.connection.call(TofuStates.method.pull, state)).content;
  }

  /** Without `force` it has to be a later version of the stored one. Returns whether they differ. */
  async push(state: Named & { content: string; force?: boolean }): Promise<boolean> {
    return (await this.connection.call(TofuStates.method.push, state)).changed;
  }

  /** Frees the lock, or with `since` only that one, and returns it. */
  async unlock(state: Named & { since?: string }): Promise<StateLock | undefined> {
    const { lock } = await this.connection.call(TofuStates.method.unlock, state);
    return lock && lockFrom(lock);
  }

  /** Deletes the state, and destroys nothing. */
  async forget(state: Named): Promise<void> {
    await this.connection.call(TofuStates.method.forget, state);
  }
}

function lockFrom({ run, node, since, standing }: StateLock): StateLock {
  return { run, node, since, standing };
}
