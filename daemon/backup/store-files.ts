// The files of a control peer's own store, for the commands that replace it while no daemon runs.
import { existsSync, renameSync, rmSync } from "node:fs";
import type { Home } from "../home/home.ts";
import type { StoreSettings } from "../home/settings.ts";
import { openStore, VOTER_MARK } from "../home/store.ts";
import type { Log } from "../log.ts";
import type { Store } from "../store/store.ts";

type Backend = StoreSettings["backend"];

const FOLDERS: Record<Backend, string | undefined> = {
  embedded: "store",
  etcd: "etcd",
  outside: undefined,
};
const QUIET: Log = {
  debug: () => undefined,
  info: () => undefined,
  warn: () => undefined,
  error: () => undefined,
};

export async function withStore<Result>(
  home: Home,
  work: (store: Store) => Promise<Result>,
): Promise<Result> {
  const store = await openStore(home, new AbortController().signal, QUIET);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** Returns where it has gone, if there was one. */
export function setStoreAside(home: Home, backend: Backend): string | undefined {
  const folder = FOLDERS[backend];
  if (backend === "etcd") rmSync(home.path(VOTER_MARK), { force: true });
  if (folder === undefined || !existsSync(home.path(folder))) return undefined;
  const aside = home.path(`${folder}.until-${new Date().toISOString().replace(/[-:]/g, "")}`);
  renameSync(home.path(folder), aside);
  return aside;
}

export function removeStore(home: Home, backend: Backend): void {
  const aside = setStoreAside(home, backend);
  if (aside !== undefined) rmSync(aside, { recursive: true });
}
