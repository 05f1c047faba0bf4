import { MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { parseSize } from "../../apis/schema/units.ts";
import type { StoreStatus } from "./store.ts";

const WARNING_SHARE = 0.8;
const SMALLEST_QUOTA_BYTES = 8 * MiB;

/** It is no setting of the Config, since etcd needs it to start, and a full store cannot be edited. */
export function etcdQuotaBytes(): number {
  const given = process.env["TEND_ETCD_QUOTA"] || "2Gi";
  const bytes = parseSize(given) ?? 0;
  if (bytes >= SMALLEST_QUOTA_BYTES) return bytes;
  const message = `TEND_ETCD_QUOTA is "${given}", which is no size of 8Mi or more`;
  throw new Problem({ code: "Environment", message, remedy: "Write it like 4Gi." });
}

export function isFilling({ sizeBytes, quotaBytes = Infinity }: StoreStatus): boolean {
  return sizeBytes >= quotaBytes * WARNING_SHARE;
}

export function describeFilling({ sizeBytes, quotaBytes = Infinity }: StoreStatus): string {
  return `the store has ${Math.round(sizeBytes / MiB)} of its ${Math.round(quotaBytes / MiB)} MiB in use`;
}

export const MAKE_ROOM =
  "Raise TEND_ETCD_QUOTA on each control peer and restart it. While writes work, delete large TaskBooks or old Runs.";
