import { fileURLToPath } from "node:url";
import { obtainEtcd } from "../../daemon/store/etcd/binary.ts";

const CACHE_FOLDER = fileURLToPath(new URL("../../.cache/etcd", import.meta.url));

let binary: Promise<string> | undefined;

/** The path of a real etcd, fetched into the checkout's cache if the machine has none. */
export function etcdBinary() {
  return (binary ??= obtainEtcd(CACHE_FOLDER, console.error));
}
