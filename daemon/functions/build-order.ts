import { MiB } from "../../apis/limits.ts";
import type { Body } from "../state/records.ts";

/** It is unpacked into an instance's /tmp, which has 64 MiB. */
export const MOST_ARTIFACT_BYTES = 48 * MiB;
export const MOST_LOG_BYTES = 256 * 1024;

/** What a node is told of a build that is its own. */
export interface BuildOrder extends Required<Pick<Body, "files">> {
  id: string;
  attempt: number;
  runtime: string;
  source: string;
  entry?: string;
}
