// What `tend doctor` reports. `-o json` prints these shapes.
export const CHECKS = [
  "quorum",
  "nodes",
  "clock",
  "ports",
  "certificates",
  "disk",
  "programs",
  "bus",
] as const;

export interface Finding {
  check: (typeof CHECKS)[number];
  /** Absent if it is about the cluster. */
  node?: string;
  severity: "warning" | "error";
  message: string;
  remedy: string;
}
