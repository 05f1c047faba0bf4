import { etcdBinary } from "./etcd.ts";
import { bundleHelpers } from "./helpers.ts";

/** What is done once, before any test's clock runs. */
export async function setup() {
  await Promise.all([etcdBinary(), bundleHelpers()]);
}
