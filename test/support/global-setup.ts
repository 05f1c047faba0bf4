import { fileURLToPath } from "node:url";
import { obtainEtcd } from "../../daemon/store/etcd/binary.ts";

/** Fetches etcd once, if need be, before any test's clock runs. */
export async function setup() {
  await obtainEtcd(fileURLToPath(new URL("../../.cache/etcd", import.meta.url)), console.log);
}
