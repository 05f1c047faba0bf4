import { etcdBinary } from "./etcd.ts";

/** Fetches etcd once, if need be, before any test's clock runs. */
export async function setup() {
  await etcdBinary();
}
